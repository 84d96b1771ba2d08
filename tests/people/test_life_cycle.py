"""Random stays at a site, beside a simple model of who may get in and whose each entry is."""

import copy
import json
import random
from contextlib import suppress
from dataclasses import dataclass, field

import pytest

from clocks import clock
from gaussianface.access.audit import AuditFilter
from gaussianface.backups.exporting import export_to
from gaussianface.backups.importing import Wanted, import_from
from gaussianface.challenges.records import Challenges
from gaussianface.challenges.rows import NewRow
from gaussianface.directory.endpoint import Endpoint
from gaussianface.directory.users import Users
from gaussianface.errors import GaussianFaceError
from gaussianface.people.admin import SubjectFilter
from gaussianface.people.collection import Collection
from gaussianface.people.details import NO_CONSENT
from gaussianface.people.enrolment import UsedInvitation
from gaussianface.people.inviting import Invited
from gaussianface.results.challenges import Outcome
from photos import ONE, STRANGER, orl_people
from stores import reading_of, site_at

IDS, BADGES, GROUPS = ("1", "2", "3"), ("1", "2", "x", "y"), ("lobby", "vault")
PATCH = "urn:ietf:params:scim:api:messages:2.0:PatchOp"
STEPS, STEP_SECONDS, FOR_EVER = 130, 60, float("inf")


@dataclass
class Person:
    id: str
    face: int | None = None
    badges: set | None = None
    groups: set = field(default_factory=set)
    until: float = FOR_EVER
    suspended: bool = False
    by_directory: bool = False
    """Whether the suspension is the directory's, which alone it may lift."""
    consented: bool = False
    withdrawn: bool = False
    withdrawals: int = 0

    @property
    def cards(self):
        return {self.id} if self.badges is None else self.badges

    @property
    def may_enter(self):
        return self.face is not None and not self.suspended and clock() <= self.until


class Stay:
    """Each step acts on the site and on the model, which must agree on whether it is allowed."""

    def __init__(self, site, faces, seed, folder):
        self.site, self.faces, self.folder = site.add_collection("acme"), faces, folder
        self.random, self.key = random.Random(seed), ""
        self.people, self.erased, self.links, self.backup = {}, set(), {}, None
        self.concerned = {}
        """The uids that each step, by its key, had to do with."""
        self.happened = set()

    def step(self, number):
        clock.advance(STEP_SECONDS)
        self.key, subject_id = f"step-{number}", self.random.choice(IDS)
        steps = [self.put] * 4 + [self.enrol] * 4 + [self.invite, self.use_link, self.consent] * 2
        steps += [self.directory] * 2
        steps += [self.rename, self.cancel, self.leave, self.export, self.restore]
        before = self.holder(subject_id)
        self.concerned[self.key] = set()
        self.random.choice(steps)(subject_id, before, self.people.get(before))
        self.concerned[self.key] |= {before, self.holder(subject_id)}
        for uid, then in self.backup[1].items() if self.backup else ():
            then.suspended |= self.holder(then.id) not in (None, uid)  # Their id has passed on.
        self.links = {i: (uid, end) for i, (uid, end) in self.links.items() if end > clock()}

    def holder(self, subject_id):
        return next((uid for uid, each in self.people.items() if each.id == subject_id), None)

    def are_free(self, cards, uid=None):
        return not any(cards & each.cards for other, each in self.people.items() if other != uid)

    def attempt(self, name, allowed, call, *arguments):
        try:
            result = call(self.key, *arguments) or True
        except GaussianFaceError:
            result = None
        assert bool(result) == bool(allowed), f"{self.key}: {name}"
        self.happened.add((name, bool(result)))
        return result

    def close_links(self, uid, by=0):
        self.links |= {i: (uid, min(end, by)) for i, (u, end) in self.links.items() if u == uid}

    def put(self, subject_id, uid, person):
        choose, after = self.random.choice, copy.deepcopy(person) or Person(subject_id)
        match choose(["badges", "groups", "groups", "until", "suspended"]):
            case "badges":
                after.badges = {*self.random.sample(BADGES, choose([0, 1, 2]))}
                columns = {"badges": tuple(after.badges)}
            case "groups":
                after.groups = {*self.random.sample(GROUPS, choose([0, 1, 2, 2]))}
                columns = {"groups": tuple(sorted(after.groups))}
            case "until":
                after.until = clock() + choose([-1, 5.5, 5000]) * STEP_SECONDS
                columns = {"valid_until": after.until}
            case _:
                after.suspended, after.by_directory = not after.suspended, False
                columns = {"suspended": after.suspended}
        allowed = self.are_free(after.cards, uid)
        if result := self.attempt("put", allowed, self.site.admin.put, subject_id, columns):
            self.people[uid or result[0].uid] = after
            if after.suspended or "valid_until" in columns:
                self.close_links(uid, 0 if after.suspended else after.until)

    def rename(self, subject_id, uid, person):
        new_id = self.random.choice([each for each in IDS if each != subject_id])
        allowed = person and not self.holder(new_id)
        allowed = allowed and (person.badges is not None or self.are_free({new_id}))
        if self.attempt("rename", allowed, self.site.admin.update, subject_id, {"id": new_id}):
            person.id = new_id

    def add_face(self, subject_id, uid, person, link=None):
        face, replace = self.random.randrange(len(self.faces)), self.random.random() < 0.3
        consent = {"consent_at": clock(), "consent_method": "form"} if face else {}
        unlike = person and person.face not in (None, face)
        is_new = not person or (replace and (unlike or person.withdrawn))
        allowed = self.are_free({subject_id}, uid) if is_new else not unlike
        allowed = allowed and (consent or not (person and person.withdrawn))
        readings = [(self.site.enroller.prepare()[0], self.faces[face])]
        how = consent, True, "replace" if replace else "refuse", link and UsedInvitation(link, {})
        name = "replace" if person and is_new else "use" if link else "enrol"
        enrol = self.site.enroller.enrol
        if result := self.attempt(name, allowed, enrol, subject_id, str(face), readings, *how):
            assert (result.uid != uid) == bool(is_new)
            if is_new:
                self.people.pop(uid, None)
                person = self.people[result.uid] = Person(subject_id)
            person.face, person.withdrawn = face, False
            person.consented |= bool(consent)
            self.concerned[self.key] |= {uid, result.uid}
            self.close_links(uid)
        return result

    enrol = add_face

    def invite(self, subject_id, uid, person):
        def create(key):
            invited, new = Invited(subject_id, {}, True, False), NewRow(key, "enrol", "turn", "{}")
            return Challenges(self.site.store).create_invitation(key, invited, 1e5, new)[0]

        allowed = not person.suspended if person else self.are_free({subject_id})
        if row := self.attempt("invite", allowed, create):
            until = self.people.setdefault(row.uid, Person(subject_id)).until
            self.links[row.id] = row.uid, until if until > clock() else FOR_EVER

    def use_link(self, *_):
        if open_links := [each for each in self.links.items() if each[1][1] > clock()]:
            link, (uid, _) = self.random.choice(open_links)
            challenges = Challenges(self.site.store)
            row = challenges.advance(challenges.read(link), False, "live", {})
            passed = self.add_face(row.subject_id, uid, self.people[uid], link)
            challenges.conclude(row, Outcome(passed=bool(passed)), None)

    def cancel(self, *_):
        if open_links := [link for link in self.links if self.links[link][1] > clock()]:
            self.site.invitations.cancel(self.key, link := self.random.choice(open_links))
            self.concerned[self.key].add(self.links.pop(link)[0])

    def consent(self, subject_id, uid, person):
        if person and person.consented:
            self.attempt("withdraw", True, self.site.admin.update, subject_id, NO_CONSENT)
            person.face, person.consented, person.withdrawn = None, False, True
            person.withdrawals += 1
            self.close_links(uid)
        elif person:
            given = {"consent_at": clock(), "consent_method": "form"}
            self.site.admin.update(self.key, subject_id, given)
            person.consented, person.withdrawn = True, False

    def leave(self, subject_id, uid, person):
        if person:
            erase = self.random.random() < 0.7
            self.attempt("erase" * erase, True, self.site.eraser.delete, subject_id, erase)
            del self.people[uid]
            self.erased |= {uid} if erase else set()
            self.close_links(uid)

    def directory(self, subject_id, uid, person):
        if not person:
            return
        users = Endpoint(Users(self.site.store, self.key, ""), {})
        if (active := self.random.choice([True, True, False, None])) is None:
            users.delete(uid)
            del self.people[uid]
            self.erased.add(uid)
        else:
            operation = {"op": "replace", "path": "active", "value": active}
            users.patch(uid, json.dumps({"schemas": [PATCH], "Operations": [operation]}).encode())
            if person.by_directory if active else not person.suspended:
                person.suspended = person.by_directory = not active
        if not active:
            self.close_links(uid)
        self.happened.add(("directory", True))

    def export(self, *_):
        export_to(self.site.whole.database, file := self.folder / self.key, self.site.id)
        self.backup = file, copy.deepcopy(self.people)

    def restore(self, *_):
        if not self.backup:
            return
        site, (file, saved) = self.site, self.backup
        new_id = self.random.choice([site.id, "beta"])
        site.collections.delete("local", site.id)
        import_from(file, site.whole.database, site.store.cipher, Wanted(new_id=new_id))
        self.site, self.links = site.collection(new_id), {}
        restored = {uid: copy.deepcopy(saved[uid]) for uid in saved if uid in self.people}
        for uid, then in restored.items():
            now = self.people[uid]
            then.groups &= now.groups
            then.until, then.suspended = min(then.until, now.until), then.suspended or now.suspended
            if not then.cards <= now.cards:
                then.badges = then.cards & now.cards
            if now.withdrawals > then.withdrawals:
                then.face, then.consented, then.withdrawn = None, False, True
                then.withdrawals = now.withdrawals
        self.people = restored
        self.happened.add(("restore", bool(restored)))

    def check_doors(self):
        """One door with badges and one that searches, for a random face."""
        group, face = self.random.choice([None, *GROUPS]), self.random.randrange(len(self.faces))
        scope = self.site.scope._replace(groups=group and (group,))
        door = Collection(self.site.id, scope, self.site.whole, self.site.galleries)
        welcome = {
            uid: each
            for uid, each in self.people.items()
            if each.may_enter and each.face == face and group in (None, *each.groups)
        }
        for badge in {*IDS, *BADGES}:
            expected, admitted = any(badge in each.cards for each in welcome.values()), False
            with suppress(GaussianFaceError):
                holder = door.verification.holder("door", badge)
                model = door.verification.prepare(holder.id, 1e-3)
                if expected or self.random.random() < 0.2:  # Few enough to lock nobody out.
                    probe = [self.faces[face]]
                    (tried,) = door.verification.verify("door", holder.id, 1e-3, model, probe)
                    admitted = tried.verdict.match
            assert admitted == expected, f"{self.key}: badge {badge}"
            self.happened.add(("admit", admitted))
        models = door.identification.prepare("door", 1e-3)
        (found,) = door.identification.identify(
            "door", 1e-3, models, [{models[0].id: self.faces[face]}]
        )
        assert found.verdict.subject_id in ({each.id for each in welcome.values()} or {None})

    def check_records(self):
        listed = self.site.admin.page(SubjectFilter(), 100, None).subjects
        assert {s.uid: (s.subject_id, {*s.badges}, {*s.groups}, bool(s.faces)) for s in listed} == {
            uid: (p.id, p.cards, p.groups, p.face is not None) for uid, p in self.people.items()
        }
        assert {e.id for e in self.site.invitations.page(None, 100, None).invitations} == {
            *self.links
        }
        for uid in self.erased:
            assert not self.site.trail.page(AuditFilter(uid=uid), 1, None).entries
        for subject in listed:
            for entry in self.site.admin.record(subject.subject_id).trail:
                assert subject.uid in self.concerned.get(entry.key, {entry.uid})

    def check_erasures(self):
        for entry in self.site.trail.page(AuditFilter(), 10_000, None).entries:
            assert entry.uid not in self.erased
            assert entry.uid or not entry.subject_id or entry.decision == "not_found"


@pytest.fixture(scope="module")
def faces(verifier):
    photos = ONE, STRANGER, next(iter(orl_people(1).values()))[0]
    return [reading_of(verifier, each) for each in photos]


@pytest.mark.parametrize("seed", [2, 3])
def test_the_site_admits_exactly_whom_the_model_does(url, tmp_path, faces, seed):
    clock.slow_down()
    with site_at(url, tmp_path) as site:
        stay = Stay(site, faces, seed, tmp_path)
        for number in range(STEPS):
            stay.step(number)
            stay.check_doors()
            stay.check_records()
        stay.check_erasures()
    steps = ("admit", "enrol", "erase", "invite", "rename", "replace", "restore", "use", "withdraw")
    assert {(name, True) for name in (*steps, "directory")} <= stay.happened

"""Read people from a folder in which each person is one sub-folder or one photo."""

import unicodedata
from pathlib import Path

from gaussianface.bulk_enrolment.plan import Person, Photo, Report, Roster
from gaussianface.user_files.photo_files import entries_under, is_photo


def read_folder(root: Path, report: Report) -> Roster:
    """A sub-folder's name, or a photo's name without its extension, is the subject's id."""
    people: dict[str, Person] = {}
    roster = Roster()
    for path in entries_under(root):
        top = root / path.relative_to(root).parts[0]
        subject_id = unicodedata.normalize("NFC", top.name if top.is_dir() else top.stem).strip()
        roster.ids.add(subject_id)
        if is_photo(path) or (path == top and path.is_dir()):
            person = people.setdefault(subject_id, Person(subject_id))
            if is_photo(path):
                person.photos.append(Photo(path, str(path)))
        elif not path.is_dir():
            report.warnings.append(f"{path}: skipped, as its extension is not a photo's.")
    empty = [person.subject_id for person in people.values() if not person.photos]
    report.failures += [f"{root / name}: the folder holds no photo." for name in empty]
    roster.people = [person for person in people.values() if person.photos]
    return roster

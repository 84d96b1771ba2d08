"""A company's directory, which calls a collection of its own."""

import httpx

from gaussianface.directory.schema import Access
from servers import PATIENCE, bearer
from tenants import add_collection, secret_of

USER = "urn:ietf:params:scim:schemas:core:2.0:User"
GROUP = "urn:ietf:params:scim:schemas:core:2.0:Group"
ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"
PATCH_OP = "urn:ietf:params:scim:api:messages:2.0:PatchOp"
ACCESS = str(Access.__schema__)


class Directory(httpx.Client):
    """`admin` calls the same collection with an admin's key."""

    def __init__(self, server, collection):
        self.server, self.collection = server, collection
        self.key = secret_of(server, "directory", collection=collection)
        options = {"timeout": PATIENCE, "trust_env": False, "verify": server.trust}
        admin_key = secret_of(server, "admin", collection=collection)
        self.admin = httpx.Client(base_url=server.url, headers=bearer(admin_key), **options)
        super().__init__(base_url=f"{server.url}/scim/v2", headers=bearer(self.key), **options)

    @classmethod
    def of_new_collection(cls, server, collection):
        add_collection(server, collection)
        return cls(server, collection)

    def add_user(self, user_name, **attributes):
        reply = self.post("/Users", json=user(user_name, **attributes))
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def add_group(self, name, *uids):
        reply = self.post("/Groups", json=group(name, *uids))
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def operate(self, path, *operations):
        """Each operation is its `op`, `path` and `value`, of which None is left out."""
        fields = [zip(("op", "path", "value"), each, strict=False) for each in operations]
        listed = [{name: value for name, value in each if value is not None} for each in fields]
        return self.patch(path, json={"schemas": [PATCH_OP], "Operations": listed})

    def change(self, path, *operations):
        reply = self.operate(path, *operations)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def found(self, kind, text):
        reply = self.get(f"/{kind}", params={"filter": text})
        assert reply.is_success, reply.text
        return [each["id"] for each in reply.json()["Resources"]]

    def members(self, group_id):
        return [each["value"] for each in self.get(f"/Groups/{group_id}").json().get("members", [])]

    def subject(self, subject_id):
        return self.admin.get(f"/v1/subjects/{subject_id}").json()


def user(user_name, badges=None, **attributes):
    extension = {} if badges is None else {ACCESS: {"badges": ",".join(badges)}}
    return {"schemas": [USER, *extension], "userName": user_name, **extension, **attributes}


def group(name, *uids):
    return {"schemas": [GROUP], "displayName": name, "members": [{"value": uid} for uid in uids]}


def scim_error(response):
    body = response.json()
    assert response.headers["content-type"] == "application/scim+json"
    assert body["schemas"] == ["urn:ietf:params:scim:api:messages:2.0:Error"]
    assert body["status"] == str(response.status_code)
    assert body["detail"]
    return response.status_code, body.get("scimType")

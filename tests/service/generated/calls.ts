// Calls the service through the generated client, and prints one line for each outcome.
import * as api from "./client";

declare const process: { argv: string[] };
declare function require(name: "fs"): { readFileSync(path: string): BlobPart };

async function main() {
  const [basePath, accessToken, ...paths] = process.argv.slice(2);
  const [one, two, stranger] = paths.map((path) => new Blob([require("fs").readFileSync(path)]));
  const client = new api.Configuration({ basePath, accessToken });
  const photos = new api.PhotosApi(client);
  const subjects = new api.SubjectsApi(client);
  const collection = "typescript";
  const zoe = { collection, subjectId: "Zoë 1" };

  const pair = await photos.verify({ imageA: one, imageB: two, fmr: 1e-4, explain: true });
  console.log("pair", pair.match, pair.fmr === 1e-4, pair.faces.a.landmarks.nose.length);
  console.log("model", Object.keys((await photos.model()).methods).length === 0);
  console.log("aligned", new Uint8Array(await (await photos.align({ image: one })).arrayBuffer())[1]);

  await new api.CollectionsApi(client).createCollection({ newCollection: { collectionId: collection } });
  await subjects.enrol({ ...zoe, image: one, groups: "staff" });
  const tried = await subjects.verifySubject({ ...zoe, image: [two, two] });
  console.log("frames", tried.match, tried.frames?.sent);
  const search = await subjects.identify({ collection, image: [stranger] });
  console.log("stranger", search.match, search.subjectId);

  await subjects.updateSubject({ ...zoe, subjectChanges: { suspended: true } });
  const renamed = await subjects.updateSubject({ ...zoe, subjectChanges: { name: "Zoe" } });
  console.log("renamed", renamed.name, renamed.suspended, renamed.groups?.length, renamed.faces.length);
  const trail = await subjects.auditTrail({ collection, decision: ["match", "suspended"] });
  console.log("trail", trail.entries.length);
  const key = await new api.KeysApi(client).createKey({ keyRequest: { name: "Lobby", role: "door" } });
  console.log("key", key.name);
  await subjects.getSubject({ subjectId: "nobody" }).catch(async (error: api.ResponseError) => {
    console.log("error", api.ProblemFromJSON(await error.response.json()).code);
  });
}

main();

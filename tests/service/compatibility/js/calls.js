// Calls a service through CompreFace's JavaScript SDK, and prints the replies as one line of JSON.
// Run it from the repository's root, with the service's port and an admin's key.
import { readFileSync } from "node:fs";
import { CompreFace } from "@exadel/compreface-js-sdk";

const [port, key] = process.argv.slice(2);
const [one, two, stranger] = ["one", "two", "stranger"].map((name) => `./samples/${name}.jpg`);
const base64 = (path) => readFileSync(path, "base64");
const refusal = (call) => call.then(() => null, ({ response }) => [response.status, response.data.code]);

const sdk = new CompreFace("http://127.0.0.1", port, { det_prob_threshold: 0.8 });
const recognition = sdk.initFaceRecognitionService(key);
const verification = sdk.initFaceVerificationService(key);
// Each of these objects appends to its URL on every call, so each call gets a new one.
const faces = () => recognition.getFaceCollection();
const subjects = () => recognition.getSubjects();

const replies = {};
replies.created = await subjects().add("1042");
replies.createdAgain = await refusal(subjects().add("1042"));
replies.added = await faces().add(one, "1042");
replies.addedAsBase64 = await faces().add(base64(stranger), "1043");
replies.renamed = await subjects().rename("1042", "2042");
replies.subjects = await subjects().list();
replies.faces = await faces().list();
replies.recognised = await recognition.recognize(two, { face_plugins: "landmarks,age" });
replies.verifiedFace = await faces().verify(two, replies.added.image_id, { status: true });
replies.verified = await verification.verify(one, two, { face_plugins: "landmarks" });
replies.verifiedStranger = await verification.verify(base64(one), base64(stranger));
replies.detected = await sdk.initFaceDetectionService(key).detect(one, { limit: 1 });
replies.deletedSeveral = await faces().delete_multiple_images([replies.addedAsBase64.image_id]);
replies.deletedAgain = await refusal(faces().delete(replies.addedAsBase64.image_id));
replies.deletedOfSubject = await faces().delete_all_subject("1043");
replies.deletedFaces = await faces().delete_all();
replies.deletedNoName = await refusal(subjects().delete(""));
replies.deletedSubject = await subjects().delete("1043");
replies.deletedSubjects = await subjects().deleteAll();
console.log(JSON.stringify(replies));

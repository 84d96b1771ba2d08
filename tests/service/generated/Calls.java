import java.io.File;
import java.nio.file.Files;
import java.util.List;
import org.openapitools.client.*;
import org.openapitools.client.api.*;
import org.openapitools.client.model.*;

/** Calls the service through the generated client, and prints one line for each outcome. */
public class Calls {
  public static void main(String[] arguments) throws Exception {
    var client = new ApiClient();
    client.updateBaseUri(arguments[0]);
    client.setRequestInterceptor(
        request -> request.header("Authorization", "Bearer " + arguments[1]));
    var photos = new PhotosApi(client);
    var subjects = new SubjectsApi(client);
    File one = new File(arguments[2]), two = new File(arguments[3]), stranger = new File(arguments[4]);

    var pair = photos.verify(
        PhotosApi.APIVerifyRequest.newBuilder()
            .imageA(one).imageB(two).fmr(1e-4).explain(true).build());
    print("pair", pair.getMatch(), pair.getFmr() == 1e-4, pair.getFaces().getA().getLandmarks().getNose().size());
    print("model", photos.model().getMethods().isEmpty());
    print("aligned", Files.readAllBytes(photos.align(
        PhotosApi.APIAlignRequest.newBuilder()
            .image(one).build()).toPath())[1]);

    new CollectionsApi(client).createCollection(
        CollectionsApi.APICreateCollectionRequest.newBuilder()
            .newCollection(new NewCollection().collectionId("java")).build());
    subjects.enrol(
        SubjectsApi.APIEnrolRequest.newBuilder()
            .collection("java").subjectId("Zoë 1").image(one).groups("staff").build());
    var tried = subjects.verifySubject(
        SubjectsApi.APIVerifySubjectRequest.newBuilder()
            .collection("java").subjectId("Zoë 1").image(List.of(two, two)).build());
    print("frames", tried.getMatch(), tried.getFrames().getSent());
    var search = subjects.identify(
        SubjectsApi.APIIdentifyRequest.newBuilder()
            .collection("java").image(List.of(stranger)).build());
    print("stranger", search.getMatch(), search.getSubjectId());

    var change =
        SubjectsApi.APIUpdateSubjectRequest.newBuilder()
            .collection("java").subjectId("Zoë 1");
    subjects.updateSubject(change.subjectChanges(new SubjectChanges().suspended(true)).build());
    var renamed = subjects.updateSubject(change.subjectChanges(new SubjectChanges().name("Zoe")).build());
    print("renamed", renamed.getName(), renamed.getSuspended(), renamed.getGroups().size(), renamed.getFaces().size());
    var trail = subjects.auditTrail(
        SubjectsApi.APIAuditTrailRequest.newBuilder()
            .collection("java").decision(List.of("match", "suspended")).build());
    print("trail", trail.getEntries().size());
    var lobby = new KeyRequest().name("Lobby").role(KeyRequest.RoleEnum.DOOR);
    var key = new KeysApi(client).createKey(
        KeysApi.APICreateKeyRequest.newBuilder()
            .keyRequest(lobby).build());
    print("key", key.getName());
    try {
      subjects.getSubject(
        SubjectsApi.APIGetSubjectRequest.newBuilder()
            .subjectId("nobody").build());
    } catch (ApiException error) {
      print("error", client.getObjectMapper().readValue(error.getResponseBody(), Problem.class).getCode());
    }
  }

  static void print(Object... values) {
    System.out.println(String.join(" ", java.util.Arrays.stream(values).map(String::valueOf).toList()));
  }
}

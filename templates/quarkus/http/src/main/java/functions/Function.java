package functions;

import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Response;

/** Greets a GET, and gives a POST its own body back. */
@Path("/")
public class Function {
  @GET
  public String greet() {
    return "Hello from quarkus\n";
  }

  @POST
  public Response echo(@HeaderParam("Content-Type") String type, byte[] body) {
    return Response.ok(body, type).build();
  }
}

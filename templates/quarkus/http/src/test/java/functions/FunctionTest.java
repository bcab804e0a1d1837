package functions;

import static io.restassured.RestAssured.given;
import static org.hamcrest.Matchers.is;

import io.quarkus.test.junit.QuarkusTest;
import org.junit.jupiter.api.Test;

@QuarkusTest
class FunctionTest {
  @Test
  void greets() {
    given().get("/").then().statusCode(200).body(is("Hello from quarkus\n"));
  }

  @Test
  void echoes() {
    given().contentType("text/plain").body("ping").post("/").then().body(is("ping"));
  }
}

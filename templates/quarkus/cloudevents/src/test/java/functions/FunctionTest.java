package functions;

import static io.restassured.RestAssured.given;
import static org.hamcrest.Matchers.is;

import io.quarkus.test.junit.QuarkusTest;
import org.junit.jupiter.api.Test;

@QuarkusTest
class FunctionTest {
  @Test
  void repliesWithTheSameData() {
    given()
        .contentType("application/json")
        .headers("ce-specversion", "1.0", "ce-id", "1", "ce-type", "order", "ce-source", "/test")
        .body("{\"size\": 3}")
        .post("/")
        .then()
        .header("ce-type", "function.reply")
        .body("size", is(3));
  }
}

package functions;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.client.TestRestTemplate;
import org.springframework.http.MediaType;
import org.springframework.http.RequestEntity;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
class ApplicationTest {
  @Autowired private TestRestTemplate client;

  @Test
  void repliesWithTheSameData() {
    var event =
        RequestEntity.post("/")
            .contentType(MediaType.APPLICATION_JSON)
            .header("ce-specversion", "1.0")
            .header("ce-id", "1")
            .header("ce-type", "order")
            .header("ce-source", "/test")
            .body("{\"size\":3}");
    var reply = client.exchange(event, String.class);
    assertEquals("function.reply", reply.getHeaders().getFirst("ce-type"));
    assertEquals("{\"size\":3}", reply.getBody());
  }
}

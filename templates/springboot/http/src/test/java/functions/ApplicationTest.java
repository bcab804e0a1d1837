package functions;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.client.TestRestTemplate;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
class ApplicationTest {
  @Autowired private TestRestTemplate client;

  @Test
  void greets() {
    assertEquals("Hello from springboot\n", client.getForObject("/", String.class));
  }

  @Test
  void echoes() {
    assertEquals("ping", client.postForObject("/", "ping", String.class));
  }
}

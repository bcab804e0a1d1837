package functions;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.http.HttpEntity;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Greets a GET, and gives a POST its own body back. */
@SpringBootApplication
@RestController
public class Application {
  public static void main(String[] arguments) {
    SpringApplication.run(Application.class, arguments);
  }

  @GetMapping("/")
  public String greet() {
    return "Hello from springboot\n";
  }

  @PostMapping("/")
  public ResponseEntity<byte[]> echo(HttpEntity<byte[]> request) {
    return ResponseEntity.ok()
        .contentType(request.getHeaders().getContentType())
        .body(request.getBody());
  }
}

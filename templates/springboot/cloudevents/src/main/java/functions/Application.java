package functions;

import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.function.cloudevent.CloudEventMessageBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.Message;

/** Replies to an event with one that has the same data. */
@SpringBootApplication
public class Application {
  public static void main(String[] arguments) {
    SpringApplication.run(Application.class, arguments);
  }

  @Bean
  public Function<Message<Map<String, Object>>, Message<Map<String, Object>>> handle() {
    return event ->
        CloudEventMessageBuilder.withData(event.getPayload())
            .setId(UUID.randomUUID().toString())
            .setType("function.reply")
            .setSource("/function")
            .build();
  }
}

package functions;

import io.quarkus.funqy.Funq;
import io.quarkus.funqy.knative.events.CloudEvent;
import io.quarkus.funqy.knative.events.CloudEventBuilder;
import java.util.Map;

/** Replies to an event with one that has the same data. */
public class Function {
  @Funq
  public CloudEvent<Map<String, Object>> handle(CloudEvent<Map<String, Object>> event) {
    return CloudEventBuilder.create()
        .type("function.reply")
        .source("/function")
        .build(event.data());
  }
}

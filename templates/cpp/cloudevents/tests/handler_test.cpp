#include "check.hpp"
#include "http.hpp"

namespace {

Response post_structured(const std::string& members) {
  return handle({
      .method = "POST",
      .headers = {{"content-type", "application/cloudevents+json"}},
      .body = R"({"specversion": "1.0", "id": "1", "type": "ship.arrived", "source": "/harbor", )" + members +
              "}",
  });
}

void replies_with_same_data() {
  const Headers headers{
      {"ce-specversion", "1.0"}, {"ce-id", "1"}, {"ce-type", "ship.arrived"}, {"ce-source", "/harbor"}};
  Response response = handle({.method = "POST", .headers = headers, .body = "berth 7"});
  check_equal(response.status, 200);
  check_equal(response.headers["ce-type"], "function.reply");
  check_equal(response.headers["ce-source"], "/function");
  check_equal(response.body, "berth 7");
}

void reads_structured_mode() {
  check_equal(post_structured(R"("data": {"berth": 7})").body, R"({"berth":7})");
  check_equal(post_structured(R"("datacontenttype": "text/plain", "data": "berth 7")").body, "berth 7");
  check_equal(post_structured(R"("data_base64": "YmVydGggNw==")").body, "berth 7");
}

void refuses_request_that_is_no_event() {
  check_equal(handle({.method = "POST", .body = "berth 7"}).status, 400);
  check_equal(post_structured("not JSON").status, 400);
}

}  // namespace

int main() {
  replies_with_same_data();
  reads_structured_mode();
  refuses_request_that_is_no_event();
}

#include "check.hpp"
#include "http.hpp"

namespace {

void greets_without_body() {
  const Response response = handle({.method = "GET"});
  check_equal(response.status, 200);
  check_equal(response.body.substr(0, 5), "Hello");
}

void echoes_body() {
  Response response =
      handle({.method = "POST", .headers = {{"content-type", "text/csv"}}, .body = "berth,7"});
  check_equal(response.headers["content-type"], "text/csv");
  check_equal(response.body, "berth,7");
}

}  // namespace

int main() {
  greets_without_body();
  echoes_body();
}

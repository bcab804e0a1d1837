//! Answers HTTP requests.

use actix_web::http::header::{CONTENT_TYPE, ContentType};
use actix_web::web::Bytes;
use actix_web::{HttpRequest, HttpResponse};

/// Echoes the request's body, or greets if there is none.
pub async fn handle(request: HttpRequest, body: Bytes) -> HttpResponse {
    let mut response = HttpResponse::Ok();
    if body.is_empty() {
        response.insert_header(ContentType::plaintext());
        return response.body("Hello from rust\n");
    }
    if let Some(content_type) = request.headers().get(CONTENT_TYPE) {
        response.content_type(content_type);
    }
    response.body(body)
}

#[cfg(test)]
mod tests {
    use actix_web::body::to_bytes;
    use actix_web::test::TestRequest;

    use super::*;

    async fn answer_to(body: &'static str) -> Bytes {
        let response = handle(TestRequest::post().to_http_request(), body.into()).await;
        assert_eq!(response.status(), 200);
        to_bytes(response.into_body()).await.unwrap()
    }

    #[actix_web::test]
    async fn greets_without_body() {
        assert!(answer_to("").await.starts_with(b"Hello"));
    }

    #[actix_web::test]
    async fn echoes_body() {
        assert_eq!(answer_to("berth 7").await, "berth 7");
    }
}

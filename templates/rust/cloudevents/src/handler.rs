//! Answers CloudEvents.

use actix_web::error::{ErrorBadRequest, ErrorInternalServerError};
use actix_web::web::Bytes;
use actix_web::{HttpRequest, HttpResponse, Result};
use cloudevents::binding::http_0_2::to_event;
use cloudevents::{Event, EventBuilder, EventBuilderV10};
use uuid::Uuid;

/// Replies with an event that carries the same data.
async fn reply_to(mut received: Event) -> Result<Event> {
    let mut reply = EventBuilderV10::new()
        .id(Uuid::new_v4())
        .ty("function.reply")
        .source("/function");
    if let (content_type, _, Some(data)) = received.take_data() {
        reply = reply.data(content_type.as_deref().unwrap_or("application/json"), data);
    }
    reply.build().map_err(ErrorInternalServerError)
}

/// Reads an event in binary or structured mode, and sends the reply in binary mode.
pub async fn handle(request: HttpRequest, body: Bytes) -> Result<HttpResponse> {
    let headers = http::HeaderMap::from(request.headers().clone());
    let received = to_event(&headers, body.into())
        .map_err(|error| ErrorBadRequest(format!("expected a CloudEvent: {error}\n")))?;

    let reply = reply_to(received).await?;

    let message: http::Request<Option<Vec<u8>>> =
        reply.try_into().map_err(ErrorInternalServerError)?;
    let mut response = HttpResponse::Ok();
    for header in message.headers() {
        response.append_header(header);
    }
    Ok(response.body(message.into_body().unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use actix_web::body::to_bytes;
    use actix_web::test::TestRequest;

    use super::*;

    #[actix_web::test]
    async fn replies_with_same_data() {
        let request = TestRequest::post()
            .insert_header(("ce-specversion", "1.0"))
            .insert_header(("ce-id", "1"))
            .insert_header(("ce-type", "ship.arrived"))
            .insert_header(("ce-source", "/harbor"))
            .insert_header(("content-type", "text/plain"))
            .to_http_request();

        let response = handle(request, "berth 7".into()).await.unwrap();

        assert_eq!(response.headers().get("ce-type").unwrap(), "function.reply");
        assert_eq!(response.headers().get("ce-source").unwrap(), "/function");
        assert_eq!(to_bytes(response.into_body()).await.unwrap(), "berth 7");
    }

    #[actix_web::test]
    async fn refuses_request_that_is_no_event() {
        let request = TestRequest::post().to_http_request();

        let error = handle(request, "berth 7".into()).await.unwrap_err();

        assert_eq!(error.error_response().status(), 400);
    }
}

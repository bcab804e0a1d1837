//! The server around `handler::handle`.

mod handler;

use std::net::TcpListener;
use std::process::ExitCode;
use std::{env, io};

use actix_web::{App, HttpResponse, HttpServer, web};

const MAX_BODY_BYTES: usize = 16 << 20;

#[actix_web::main]
async fn main() -> ExitCode {
    let address = setting("LISTEN_ADDRESS")
        .unwrap_or_else(|| format!("0.0.0.0:{}", setting("PORT").as_deref().unwrap_or("8080")));
    if let Err(error) = serve(&address).await {
        eprintln!("cannot serve on {address}: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Returns after SIGTERM, once the requests in flight are answered.
async fn serve(address: &str) -> io::Result<()> {
    let listener = listen(address)?;
    eprintln!("listening on {}", listener.local_addr()?);
    HttpServer::new(|| {
        App::new()
            .app_data(web::PayloadConfig::new(MAX_BODY_BYTES))
            .route("/", web::to(handler::handle))
            .route("/health/readiness", web::get().to(HttpResponse::Ok))
            .route("/health/liveness", web::get().to(HttpResponse::Ok))
    })
    .listen(listener)?
    .run()
    .await
}

/// `[::]` stands for every address, on a machine without IPv6 too.
fn listen(address: &str) -> io::Result<TcpListener> {
    TcpListener::bind(address).or_else(|error| match address.strip_prefix("[::]:") {
        Some(port) => TcpListener::bind(format!("0.0.0.0:{port}")),
        None => Err(error),
    })
}

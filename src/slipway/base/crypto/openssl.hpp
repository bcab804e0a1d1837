#pragma once

#include <openssl/pem.h>

#include <string>

#include "slipway/base/handle.hpp"

// What all makers of certificates need. It throws `Error`.
namespace slipway::openssl {

using Key = Handle<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Handle<X509, X509_free>;
using Buffer = Handle<BIO, BIO_free>;

/// Throws with OpenSSL's reason, unless it `succeeded`.
void check(bool succeeded);

/// The first in the text. Null if there is none.
Certificate read_certificate(std::string_view pem);
Key read_key(std::string_view pem);

std::string to_pem(const Key& key);
std::string to_pem(const Certificate& certificate);

/// `value` is as in OpenSSL's configuration files.
void add_extension(X509* certificate, X509* issuer, int id, const char* value);

}  // namespace slipway::openssl

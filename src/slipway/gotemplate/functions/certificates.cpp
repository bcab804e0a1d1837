#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "slipway/base/crypto/openssl.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/gotemplate/functions.hpp"

namespace slipway::gotemplate {
namespace {

using namespace openssl;

constexpr std::size_t steps_per_signature = 20'000;

void require(bool holds, const char* complaint = "OpenSSL cannot make the certificate") {
  if (holds) return;
  ERR_clear_error();  // or the thread's next TLS connection would find it
  throw Error{complaint};
}

/// A certificate and its key, in PEM.
struct Pair : Object {
  Pair(const Value& certificate_text, const Value& key_text) : certificate{certificate_text}, key{key_text} {}

  std::string_view type_name() const override { return "sprig.certificate"; }
  std::string text() const override { return fmt::format("{{{} {}}}", certificate.text(), key.text()); }

  Value plain() const override {
    auto& fields = Dict::make();
    fields.set("Cert", certificate);
    fields.set("Key", key);
    return fields;
  }

  Value member(std::string_view name, Values arguments) const override {
    if (name != "Cert" && name != "Key") throw no_such_field(name, type_name());
    check_arguments("", arguments);
    return name == "Cert" ? certificate : key;
  }

  Value certificate;
  Value key;
};

Buffer reading(const Value& pem) {
  spend(pem.text().size());
  Buffer buffer{BIO_new_mem_buf(pem.text().data(), static_cast<int>(pem.text().size()))};
  require(buffer != nullptr, "the PEM text is empty");
  return buffer;
}

/// Without this, OpenSSL would ask on the terminal.
int no_password(char*, int, int, void*) {
  return -1;
}

Key read_key(const Value& pem) {
  Key key{PEM_read_bio_PrivateKey(reading(pem).get(), nullptr, no_password, nullptr)};
  require(key != nullptr, "not a private key in PEM");
  require(EVP_PKEY_get_bits(key.get()) <= 8192, "the key is longer than the limit of 8192 bits");
  return key;
}

Certificate read_certificate(const Value& pem) {
  Certificate certificate{PEM_read_bio_X509(reading(pem).get(), nullptr, no_password, nullptr)};
  require(certificate != nullptr, "not a certificate in PEM");
  return certificate;
}

bool is_edwards(const Key& key) {
  return EVP_PKEY_is_a(key.get(), "ED25519") == 1;
}

Key generated(EVP_PKEY* key) {
  require(key != nullptr, "OpenSSL cannot make the key");
  return Key{key};
}

Key new_rsa_key(std::size_t bits = 2048) {
  spend(bits > 2048 ? 500'000 : 100'000);
  return generated(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", bits));
}

Value new_private_key(Values in) {
  const auto type = in[0].text();
  spend(steps_per_signature);
  if (type.empty() || type == "rsa") return to_pem(new_rsa_key(4096));
  if (type == "ecdsa") return to_pem(generated(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")));
  if (type == "ed25519") return to_pem(generated(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519")));
  require(type != "dsa", "DSA keys are left out of Slipway");
  return fmt::format("Unknown type {}", type);
}

struct Request {
  std::string_view name;
  Values addresses;
  Values hosts;
  std::int64_t days = 0;
  bool is_authority = false;
};

Values strings_in(const Value& list) {
  if (list.is_nil()) return {};
  if (!list.is(Type::list)) throw wrong_type("a list", list);
  check_arguments("s*", list.items());
  return list.items();
}

Request for_authority(Values in) {
  return {.name = in[0].text(), .days = in[1].integer(), .is_authority = true};
}
Request for_server(Values in) {
  return {in[0].text(), strings_in(in[1]), strings_in(in[2]), in[3].integer()};
}

void add_alternative_names(X509* certificate, const Request& request) {
  if (request.hosts.empty() && request.addresses.empty()) return;
  const Handle<GENERAL_NAMES, GENERAL_NAMES_free> names{GENERAL_NAMES_new()};
  for (const int type : {GEN_DNS, GEN_IPADD}) {
    for (const auto& text : type == GEN_DNS ? request.hosts : request.addresses) {
      spend(1 + text.text().size());
      auto* name = a2i_GENERAL_NAME(nullptr, nullptr, nullptr, type, std::string{text.text()}.c_str(), 0);
      require(name != nullptr, "an IP address is not valid");
      sk_GENERAL_NAME_push(names.get(), name);
    }
  }
  require(X509_add1_ext_i2d(certificate, NID_subject_alt_name, names.get(), request.name.empty() ? 1 : 0,
                            0) == 1);
}

void add_extensions(X509* certificate, X509* issuer, bool is_authority) {
  const auto add = [&](int id, const char* value) { add_extension(certificate, issuer, id, value); };
  add(NID_key_usage, is_authority ? "critical,digitalSignature,keyEncipherment,keyCertSign"
                                  : "critical,digitalSignature,keyEncipherment");
  add(NID_ext_key_usage, "serverAuth,clientAuth");
  add(NID_basic_constraints, is_authority ? "critical,CA:TRUE" : "critical,CA:FALSE");
  if (is_authority) add(NID_subject_key_identifier, "hash");
  if (issuer != certificate && X509_get0_subject_key_id(issuer) != nullptr) {
    add(NID_authority_key_identifier, "keyid");
  }
}

Certificate describe(const Request& request, const Key& key) {
  require(request.days > -100'000 && request.days < 100'000, "the number of days is out of range");
  Certificate certificate{X509_new()};
  auto* raw = certificate.get();
  const Handle<ASN1_INTEGER, ASN1_INTEGER_free> serial{
      s2i_ASN1_INTEGER(nullptr, ("0x" + random_hex(32)).c_str())};
  require(raw != nullptr && X509_set_version(raw, X509_VERSION_3) == 1 &&
          X509_set_serialNumber(raw, serial.get()) == 1 && X509_set_pubkey(raw, key.get()) == 1);
  require(X509_gmtime_adj(X509_getm_notBefore(raw), 0) != nullptr &&
          X509_time_adj_ex(X509_getm_notAfter(raw), static_cast<int>(request.days), 0, nullptr) != nullptr);
  require(request.name.empty() ||
          X509_NAME_add_entry_by_NID(X509_get_subject_name(raw), NID_commonName, V_ASN1_UTF8STRING,
                                     reinterpret_cast<const unsigned char*>(request.name.data()),
                                     static_cast<int>(request.name.size()), -1, 0) == 1);
  add_alternative_names(raw, request);
  return certificate;
}

/// Without an authority, the certificate signs itself.
Value issue(const Request& request, const Key& key, const Value* authority = nullptr) {
  spend(steps_per_signature);
  const auto certificate = describe(request, key);
  const auto sign = [&](X509* issuer, const Key& signer) {
    add_extensions(certificate.get(), issuer, request.is_authority);
    require(X509_set_issuer_name(certificate.get(), X509_get_subject_name(issuer)) == 1);
    require(X509_check_private_key(issuer, signer.get()) == 1,
            "the authority's key does not fit its certificate");
    require(X509_sign(certificate.get(), signer.get(), is_edwards(signer) ? nullptr : EVP_sha256()) > 0);
  };
  if (authority == nullptr) {
    sign(certificate.get(), key);
  } else if (type_name(*authority) == "sprig.certificate") {
    const auto& pair = static_cast<const Pair&>(authority->object());
    sign(read_certificate(pair.certificate).get(), read_key(pair.key));
  } else {
    throw wrong_type("a certificate", *authority);
  }
  return keep(Pair{to_pem(certificate), to_pem(key)});
}

Value from_base64_pair(Values in) {
  const Pair pair{from_base64(in[0].text()).value_or(""), from_base64(in[1].text()).value_or("")};
  read_certificate(pair.certificate);
  read_key(pair.key);
  return keep(pair);
}

}  // namespace

Functions certificate_functions() {
  return {
      {"genPrivateKey", "s", new_private_key},
      {"buildCustomCert", "ss", from_base64_pair},
      {"genCA", "si", [](Values in) { return issue(for_authority(in), new_rsa_key()); }},
      {"genCAWithKey", "sis", [](Values in) { return issue(for_authority(in), read_key(in[2])); }},
      {"genSelfSignedCert", "saai", [](Values in) { return issue(for_server(in), new_rsa_key()); }},
      {"genSelfSignedCertWithKey", "saais", [](Values in) { return issue(for_server(in), read_key(in[4])); }},
      {"genSignedCert", "saaia", [](Values in) { return issue(for_server(in), new_rsa_key(), &in[4]); }},
      {"genSignedCertWithKey", "saaias",
       [](Values in) { return issue(for_server(in), read_key(in[5]), &in[4]); }},
  };
}

}  // namespace slipway::gotemplate

#include "slipway/net/tls/certificates.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>

#include "slipway/base/crypto/openssl.hpp"
#include "slipway/base/error.hpp"

namespace slipway::net {
namespace {

using namespace openssl;

constexpr long lifetime_days = 3650;
constexpr long backdating_seconds = 24L * 3600;  // for a clock that is set back

Key generate_key() {
  Key key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")};
  check(key != nullptr);
  return key;
}

/// A certificate being filled in, with its new key.
class Draft {
 public:
  explicit Draft(const Subject& subject) {
    const Handle<BIGNUM, BN_free> serial{BN_new()};
    check(certificate_ && serial && BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1);
    check(BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(get())) != nullptr);
    check(X509_set_version(get(), X509_VERSION_3) == 1 && X509_set_pubkey(get(), key_.get()) == 1);
    X509_gmtime_adj(X509_getm_notBefore(get()), -backdating_seconds);
    X509_time_adj_ex(X509_getm_notAfter(get()), lifetime_days, 0, nullptr);
    for (const auto& organization : subject.organizations) add_name("O", organization);
    add_name("CN", subject.common_name);
  }

  X509* get() const { return certificate_.get(); }
  EVP_PKEY* key() const { return key_.get(); }

  void add_extension(X509* issuer, int nid, const char* value) const {
    openssl::add_extension(get(), issuer, nid, value);
  }

  void add_hosts(const std::vector<std::string>& hosts) const {
    const Handle<GENERAL_NAMES, GENERAL_NAMES_free> names{GENERAL_NAMES_new()};
    for (const auto& host : hosts) {
      const Handle<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> address{a2i_IPADDRESS(host.c_str())};
      auto* name =
          a2i_GENERAL_NAME(nullptr, nullptr, nullptr, address ? GEN_IPADD : GEN_DNS, host.c_str(), 0);
      check(name != nullptr && sk_GENERAL_NAME_push(names.get(), name) > 0);
    }
    check(X509_add1_ext_i2d(get(), NID_subject_alt_name, names.get(), 0, 0) == 1);
  }

  Credential sign(X509* issuer, EVP_PKEY* issuer_key) const {
    add_extension(issuer, NID_subject_key_identifier, "hash");
    add_extension(issuer, NID_authority_key_identifier, "keyid:always");
    check(X509_set_issuer_name(get(), X509_get_subject_name(issuer)) == 1);
    check(X509_sign(get(), issuer_key, EVP_sha256()) > 0);
    return {to_pem(certificate_), to_pem(key_)};
  }

 private:
  void add_name(const char* field, const std::string& value) const {
    // Naming the ASN.1 type lifts OpenSSL's limit of 64 characters, which Kubernetes does not have.
    check(X509_NAME_add_entry_by_txt(X509_get_subject_name(get()), field, V_ASN1_UTF8STRING,
                                     reinterpret_cast<const unsigned char*>(value.data()),
                                     static_cast<int>(value.size()), -1, 0) == 1);
  }

  Key key_ = generate_key();
  Certificate certificate_{X509_new()};
};

}  // namespace

std::string make_private_key() {
  return to_pem(generate_key());
}

Credential make_authority(const std::string& name) {
  const Draft draft{{.common_name = name}};
  draft.add_extension(draft.get(), NID_basic_constraints, "critical,CA:TRUE");
  draft.add_extension(draft.get(), NID_key_usage, "critical,digitalSignature,keyCertSign");
  return draft.sign(draft.get(), draft.key());
}

Credential issue_certificate(const Credential& authority, const Subject& subject) {
  const auto issuer = read_certificate(authority.certificate_pem);
  const auto issuer_key = read_key(authority.key_pem);
  check(issuer && issuer_key);

  const Draft draft{subject};
  draft.add_extension(issuer.get(), NID_basic_constraints, "critical,CA:FALSE");
  draft.add_extension(issuer.get(), NID_key_usage, "critical,digitalSignature");
  draft.add_extension(issuer.get(), NID_ext_key_usage, subject.hosts.empty() ? "clientAuth" : "serverAuth");
  if (!subject.hosts.empty()) draft.add_hosts(subject.hosts);
  return draft.sign(issuer.get(), issuer_key.get());
}

std::string subject_of(const std::string& pem) {
  const auto certificate = read_certificate(pem);
  ERR_clear_error();
  if (!certificate) return {};
  std::array<char, 256> text{};
  X509_NAME_oneline(X509_get_subject_name(certificate.get()), text.data(), text.size());
  return text.data();
}

}  // namespace slipway::net

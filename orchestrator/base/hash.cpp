#include "base/hash.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>
#include <fstream>
#include <memory>

#include "base/error.hpp"

namespace ablab {
namespace {

class Sha256 {
public:
  Sha256() { EVP_DigestInit_ex(m_context.get(), EVP_sha256(), nullptr); }

  void add(std::string_view bytes) {
    EVP_DigestUpdate(m_context.get(), bytes.data(), bytes.size());
  }

  std::string finish() {
    std::array<unsigned char, 32> digest{};
    EVP_DigestFinal_ex(m_context.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> m_context{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::string hash_parts(const Strings& parts) {
  Sha256 hash;
  for (const std::string& part : parts) {
    hash.add(fmt::format("{}:", part.size()));
    hash.add(part);
  }
  return hash.finish();
}

std::string hash_file(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::vector<char> block(size_t{1} << 18U);
  Sha256 hash;
  while (stream) {
    stream.read(block.data(), static_cast<std::streamsize>(block.size()));
    hash.add({block.data(), static_cast<size_t>(stream.gcount())});
  }
  if (!stream.eof()) {
    throw StepError(
        fmt::format("cannot read {}. Check that it is a readable file.", file.string()));
  }
  return hash.finish();
}

}  // namespace ablab

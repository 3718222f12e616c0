#include "base/hash.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>
#include <fstream>
#include <memory>

#include "base/error.hpp"

namespace ablab {
namespace {

class Digest {
public:
  explicit Digest(const EVP_MD* kind = EVP_sha256()) {
    EVP_DigestInit_ex(m_context.get(), kind, nullptr);
  }

  /// Hashes the next `bytes` bytes of the stream. Returns false if the stream ends before that.
  bool add(std::istream& stream, uint64_t bytes) {
    std::vector<char> block(size_t{1} << 18U);
    for (; bytes > 0 && stream; bytes -= static_cast<uint64_t>(stream.gcount())) {
      stream.read(block.data(),
                  static_cast<std::streamsize>(std::min<uint64_t>(block.size(), bytes)));
      add({block.data(), static_cast<size_t>(stream.gcount())});
    }
    return bytes == 0;
  }

  void add(std::string_view bytes) {
    EVP_DigestUpdate(m_context.get(), bytes.data(), bytes.size());
  }

  std::string finish() {
    std::vector<unsigned char> digest(EVP_MD_CTX_size(m_context.get()));
    EVP_DigestFinal_ex(m_context.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> m_context{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::string hash_parts(const Strings& parts) {
  Digest hash;
  for (const std::string& part : parts) {
    hash.add(fmt::format("{}:", part.size()));
    hash.add(part);
  }
  return hash.finish();
}

std::string hash_file(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  Digest hash;
  hash.add(stream, UINT64_MAX);
  if (!stream.eof()) {
    throw OperationError(
        fmt::format("cannot read {}. Check that it is a readable file.", file.string()));
  }
  return hash.finish();
}

bool ends_with_own_sha1(const std::filesystem::path& file) {
  constexpr uint64_t k_bytes = 20;
  std::ifstream stream(file, std::ios::binary);
  Digest hash(EVP_sha1());
  if (!stream || !hash.add(stream, std::filesystem::file_size(file) - k_bytes)) {
    return false;
  }
  const std::vector<unsigned char> stored(std::istreambuf_iterator<char>(stream), {});
  return hash.finish() == fmt::format("{:02x}", fmt::join(stored, ""));
}

}  // namespace ablab

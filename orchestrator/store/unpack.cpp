#include "store/unpack.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <zlib.h>

#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ablab {
namespace {

constexpr size_t k_block_bytes = size_t{1} << 16U;

void expect_success(long status, archive* handle) {
  if (status < ARCHIVE_WARN) {
    const char* text = archive_error_string(handle);
    const std::string cause = text != nullptr ? text : "it ends too soon";
    throw OperationError(cause, archive_errno(handle) == ENOSPC ? OperationError::Cause::disk_full
                                                                : OperationError::Cause::other);
  }
}

/// Verifies a gzip checksum with zlib, since libarchive skips that check. Other formats pass.
void verify_gzip(const fs::path& archive_file) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(archive_file.c_str(), "rb"),
                                                        gzclose);
  std::string block(k_block_bytes, '\0');
  while (gzread(file.get(), block.data(), k_block_bytes) > 0) {
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status != Z_OK) {
    throw OperationError("its checksum is wrong");
  }
}

fs::path place_inside(const fs::path& folder, const fs::path& name) {
  fs::path place = (folder / name).lexically_normal();
  if (!is_inside(place, folder)) {
    throw OperationError(printable(fmt::format("{} leads out of its folder", name.string())));
  }
  return place;
}

void move_into(const fs::path& folder, archive_entry* entry) {
  const char* name = archive_entry_pathname(entry);
  archive_entry_set_pathname(entry, place_inside(folder, name != nullptr ? name : "..").c_str());
  if (const char* target = archive_entry_hardlink(entry)) {
    archive_entry_set_hardlink(entry, place_inside(folder, target).c_str());
  } else if (!contains(std::array{AE_IFREG, AE_IFDIR, AE_IFLNK}, archive_entry_filetype(entry))) {
    throw OperationError("it holds a device or a pipe");
  }
  // Use fixed permissions: some zip files lack them, and ablab must be able to delete every file.
  archive_entry_set_perm(entry, 0755);
}

}  // namespace

void unpack(const fs::path& archive_file, const fs::path& destination, uint64_t max_bytes) {
  fs::create_directories(destination);
  const fs::path folder = fs::canonical(destination);
  using Handle = std::unique_ptr<archive, int (*)(archive*)>;
  const Handle in(archive_read_new(), archive_read_free);
  const Handle out(archive_write_disk_new(), archive_write_free);
  archive_read_support_filter_all(in.get());
  archive_read_support_format_tar(in.get());
  archive_read_support_format_zip_seekable(in.get());
  archive_write_disk_set_options(out.get(), ARCHIVE_EXTRACT_SECURE_SYMLINKS);
  expect_success(archive_read_open_filename(in.get(), archive_file.c_str(), k_block_bytes),
                 in.get());

  std::string block(k_block_bytes, '\0');
  uint64_t total = 0;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(in.get(), &entry)) != ARCHIVE_EOF;) {
    expect_success(status == ARCHIVE_RETRY ? ARCHIVE_FATAL : status, in.get());
    move_into(folder, entry);
    expect_success(archive_write_header(out.get(), entry), out.get());
    while (const la_ssize_t bytes = archive_read_data(in.get(), block.data(), block.size())) {
      // libarchive reports a wrong checksum only as a warning, so treat any read problem as fatal.
      expect_success(bytes < 0 ? ARCHIVE_FATAL : ARCHIVE_OK, in.get());
      if (total += bytes; total > max_bytes) {
        throw OperationError("it holds more than ABLAB_CACHE_LIMIT allows");
      }
      expect_success(
          archive_write_data(out.get(), block.data(), bytes) < 0 ? ARCHIVE_FATAL : ARCHIVE_OK,
          out.get());
    }
  }
  expect_success(archive_write_close(out.get()), out.get());
  verify_gzip(archive_file);
  for (const auto& file : fs::recursive_directory_iterator(folder)) {
    if (file.is_symlink() &&
        !is_inside(fs::weakly_canonical(file.path().parent_path() / fs::read_symlink(file)),
                   folder)) {
      throw OperationError(printable(
          fmt::format("the link {} leads out of its folder", file.path().filename().string())));
    }
  }
}

}  // namespace ablab

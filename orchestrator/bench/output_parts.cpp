#include "bench/output_parts.hpp"

#include <fmt/format.h>

#include <array>

#include "bench/figures.hpp"

namespace ablab {
namespace {

using Role = OutputPart::Role;

/// This many lines at each end of the output are split into words. Splitting every line could take
/// longer than the launch did.
constexpr size_t k_split_lines = 500;
/// A line is split into words only if it is short enough. The limit is the larger of
/// k_short_line_bytes and k_long_lines_bytes / (number of lines).
constexpr size_t k_short_line_bytes = 1000;
constexpr size_t k_long_lines_bytes = 200000;
constexpr size_t k_lines_in_bulk_block = 16384;
/// How many bytes on each side of a number are searched for its label, such as "time:".
constexpr size_t k_label_reach = 48;

const std::string k_time_unit =
    R"((?:(?:[pnum]|\xc2\xb5|\xce\xbc|nano|micro|milli)?s(?:ec(?:ond)?s?)?|mins?(?! *\d)|minutes?))";
const std::string k_per = R"((?:/| per ))";
const std::string k_speed_unit = fmt::format(
    R"((?:{0}(?:/\w+)?|[A-Za-z]{{0,12}}{1}(?:{0}|op|it|iter(?:ation)?|run|call|loop|cycle)|)"
    R"((?i:[kmgt]?(?:flops|ops|bps|hz)|fps|cycles(?:/\w+)?|ticks))(?![\w=]))",
    k_time_unit, k_per);
const std::string k_repetitions = "iter(?:ation)?s?|loops|rounds|runs|rep(?:etition)?s|samples";
/// Labels of figures that an optimisation may rightly change, such as times and memory use.
const std::string k_timing_words =
    k_repetitions +
    R"(|[a-z]{0,12}time|timing|elapsed|took|duration|latency|wall|cpu|speed(?:up)?|throughput|)"
    R"(bandwidth|outliers|cycles|ticks|[kmgt]?(?:fl)?ops|fps|allocs|(?:max)?rss|mem(?:ory)?|)"
    R"((?:milli|micro|nano)?seconds|per_second)";
/// Column names that count as timings, but only in a table of timings. Elsewhere, a "mean" may be
/// something that the program computed.
constexpr const char* k_statistics =
    R"(min|max|mean|median|avg|average|std|stddev|dev|iqr|err|total|relative|p\d\d)";
constexpr const char* k_checksum_words = R"(checksum|hash|crc\d*|digest|md5|sha\d*)";

/// Captures a timing ("3 ms"), any other number ("12", "4 kB") or a word with a digit ("x86").
/// "1,234" is one number, but "1,2,3" is three.
const std::string k_word =
    fmt::format(R"((?<!\w)([-+]?\d(?:[\d.,:'hm]{{0,24}}\d)?(?:[eE][-+]?\d+)?)"
                R"((?: ?(?:\xc2\xb1|\+/?-) ?[\d.]+)? {{0,2}}{}|)"
                R"([-+]?(?:(?<!,)\d{{1,3}}(?:[.,']\d{{3}})*,\d+(?!,?\d)|\d+(?::\d\d)*)(?:\.\d+)?)"
                R"((?:[eE][-+]?\d+)?(?: ?(?:[kKMGT]i?B?|B|[mk]?J))?(?!\w)|[A-Za-z_]*\d\w*|)"
                R"([-+]?(?i:nan|inf(?:inity)?)\b))",
                k_speed_unit);

bool matches(const std::string& text, const std::string& pattern) {
  return !search(text, pattern).empty();
}

bool ends_in_label(const std::string& before, const std::string& words) {
  return matches(before,
                 fmt::format(R"((?i)(?<![a-z])(?:{})(?: ?[(\[][^)\]]*[)\]])?["'\s:=]*\z)", words));
}

/// Whether the word's unit, or the text around it, shows that the word depends on speed.
bool is_named_a_timing(const std::string& before, const std::string& word,
                       const std::string& after) {
  static const std::string k_labels = fmt::format(
      R"({0}|(?<=_){1}|{1}(?=["']?[:=])|\({1}\)|n|\xc2\xb1|\+/-)", k_timing_words, k_time_unit);
  static const std::string k_unit =
      R"(\A[-+]?\d[^A-Za-z]*?(?:[hmeE][-+]?[\d.]+)* *)" + k_speed_unit;
  // Matches the "runs" of "7 runs", but not of "sum 7 runs 5", where it labels the 5.
  static const std::string k_count =
      fmt::format(R"(\A (?:{}|outliers|\w+ per {})\b(?![ :=]*\d))", k_repetitions, k_time_unit);
  // The last two patterns find unlabelled iteration counts: the 500 in Go's "500  12 ns/op", and in
  // Google Benchmark's "12 ns  11 ns  500".
  return matches(word, k_unit) || ends_in_label(before, k_labels) || matches(after, k_count) ||
         matches(after, R"(\A\s+[\d.]+ ns/op)") ||
         matches(before, R"(\d [num]?s +[\d.]+ [num]?s +\z)");
}

/// Removes text that can differ between builds but is not a result: versions, dates, long relative
/// paths, colours, and the complexity that Google Benchmark fits to its timings.
std::string without_incidentals(std::string_view line) {
  return replace_pattern(
      std::string(line),
      R"(\x1b\[[0-9;]*[A-Za-z]|(?:\.\./){3}\S*|(?:_BigO|"big_o").*|)"
      R"(\bv\d+\.\d+\S*|(?i:\b(?:version|commit|revision|buil[dt]|compiled))"
      R"((?:[ _](?:date|id|on|at|from))?\W{1,4}(?:\d+\.\d+\.|\d{4}-\d\d-|)"
      R"((?=\d*[a-f])[0-9a-f]{7,40}\b|(?:\w{3} )?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec) +\d))[^",]*)",
      "");
}

/// Removes units of speed, padding and punctuation, which change when "900 us" becomes "1.1 ms".
std::string words_only(const std::string& shape) {
  static const std::string k_fitted =
      fmt::format(R"((?<![A-Za-z]){}|[^#A-Za-z\x80-\xff]|\xe2[\x94-\x96].)", k_speed_unit);
  return replace_pattern(shape, k_fitted, "");
}

/// Follows the tables of an output, to tell which columns hold timings.
class TimingTable {
public:
  bool was_seen() const { return m_was_seen; }

  /// Takes a line without numbers, and tells whether it heads a table of timings.
  bool read_header(const std::string& line) {
    const bool is_csv = cells_of(line, false).size() == 1;
    const std::vector<Capture> cells = cells_of(line, is_csv);
    // A header can span several lines. Only its first line is used to classify the columns.
    if (cells.size() < 2 || std::exchange(m_is_in_header, true)) {
      return cells.size() > 1 && !m_is_timing.empty();
    }
    const auto names = [](const std::string& text, const std::string& words) {
      return matches(text, fmt::format("(?i)(?<![a-z])(?:{}|{}|{})(?![a-z])", k_timing_words,
                                       k_speed_unit, words));
    };
    m_is_csv = is_csv;
    m_is_timing.clear();
    for (const Capture& cell : names(line, "calls") ? cells : std::vector<Capture>{}) {
      m_is_timing.push_back(names(line.substr(cell.start, cell.end - cell.start),
                                  fmt::format("n|calls|{}", k_statistics)));
    }
    m_was_seen |= !m_is_timing.empty();
    return !m_is_timing.empty();
  }

  /// Takes a line with numbers, and returns the cells that hold timings.
  std::vector<Capture> timings_in(const std::string& line) {
    m_is_in_header = false;
    const std::vector<Capture> cells = cells_of(line, m_is_csv);
    std::vector<Capture> timings;
    for (size_t index = 0; !m_is_timing.empty() && index < cells.size(); ++index) {
      // If the row does not line up with the header, treat all its cells as timings. But a row of
      // one or two cells is probably a label and its value, so it gets no timings.
      const bool is_timing =
          cells.size() == m_is_timing.size() ? m_is_timing[index] : cells.size() > 2;
      // Take only the cell's leading number. Other data, such as "items=5", may follow it.
      const Capture& cell = cells[index];
      const Strings figure =
          search(line.substr(cell.start, cell.end - cell.start), R"(\A[-+(]?\d[^A-Za-z]*)");
      if (is_timing && !figure.empty()) {
        timings.push_back({.start = cell.start, .end = cell.start + figure[0].size()});
      }
    }
    return timings;
  }

private:
  static std::vector<Capture> cells_of(const std::string& line, bool is_csv) {
    // Outside CSV, cells are separated by tabs, two spaces, bars or box-drawing characters.
    return find_captures(line, is_csv ? R"((?:\A|,)((?:"[^"]*"|[^,]|,(?= ))*))"
                                      : R"(\xe2\x94.|([^\s|](?: ?(?!\xe2\x94)[^\s|])*))");
  }

  /// Whether each column holds timings; empty if the latest table is not a table of timings.
  std::vector<bool> m_is_timing;
  bool m_is_csv = false;
  bool m_is_in_header = false;
  bool m_was_seen = false;
};

class OutputSplitter {
public:
  explicit OutputSplitter(const std::vector<double>& metrics) : m_metrics(metrics) {}

  void split_line(const std::string& line) {
    const std::vector<Capture> places = find_captures(line, k_word);
    const bool has_numbers = matches(line, R"((?<!\w)\d)");
    const bool is_header = !has_numbers && m_table.read_header(line);
    const std::vector<Capture> cells =
        has_numbers ? m_table.timings_in(line) : std::vector<Capture>{};
    std::vector<OutputPart> words;
    std::string shape;
    size_t done = 0;
    for (const Capture& place : places) {
      words.push_back(word_at(line, place, cells));
      shape += trim(line.substr(done, place.start - done)) + "#";
      done = place.end;
    }
    shape += places.empty() ? line : trim(line.substr(done));
    // Compute this first, because mark_metrics() turns any number that equals a metric into a
    // timing. That can happen by chance in one arm only, and the arms must classify the line alike.
    const bool has_timings = std::ranges::count(words, Role::timing, &OutputPart::role) > 0;
    mark_metrics(words);

    const std::string plain = words_only(shape);
    // A harness may sort its rows by speed, so a row's key uses its name and not its position.
    const Strings name = cells.empty() ? Strings{} : search(line, R"(\A\W*[A-Za-z][^\s,]*)");
    std::string key = name.empty() ? plain : name[0] + plain;
    const size_t occurrence = ++m_occurrences[key];
    key += fmt::format("\n{}", occurrence);
    const bool is_optional = has_timings && occurrence > 1;
    if (!has_timings) {
      m_exact_lines += shape + "\n";
      m_plain_lines += plain;
    }
    if (!plain.empty()) {
      m_parts[key] = {words.empty() && !is_header ? Role::result : Role::frame, "",
                      excerpt(line, 0), is_optional};
    }
    for (size_t index = 0; index < words.size(); ++index) {
      words[index].is_optional = is_optional;
      m_parts[fmt::format("{}\n{}", key, index)] = std::move(words[index]);
    }
  }

  /// Adds the line to one of several digests, chosen by the line's first letter. A line that
  /// varies, such as "time: 3 s", then spoils only the digest for "t".
  void digest_line(std::string_view line) {
    const char* letter = line.data();
    const char* end = letter + line.size();
    while (letter != end && static_cast<unsigned char>((*letter | 0x20) - 'a') >= 26) {
      ++letter;
    }
    uint64_t& digest = m_digests[letter == end ? 0 : *letter & 0x1f];
    digest = digest * 31 + std::hash<std::string_view>()(line) + 1;
    m_letters_digest = m_letters_digest * 31 + (letter == end ? 1 : *letter);
    if (++m_digested_lines % k_lines_in_bulk_block == 0) {
      end_block();
    }
  }

  OutputParts finish() {
    end_block();
    // Column widths depend on the timings in a table, so padding is ignored if a table was seen.
    const std::string& lines = m_table.was_seen() ? m_plain_lines : m_exact_lines;
    m_parts["~order"] = {Role::frame, fmt::format("x{:x}", std::hash<std::string>()(lines))};
    return std::move(m_parts);
  }

private:
  static std::string excerpt(const std::string& line, size_t place) {
    return printable(trim(line.substr(place < 100 ? 0 : place - 60, 120)));
  }

  static OutputPart word_at(const std::string& line, const Capture& place,
                            const std::vector<Capture>& timing_cells) {
    const size_t lead = std::min(place.start, k_label_reach);
    const std::string before = line.substr(place.start - lead, lead);
    OutputPart word{Role::result, line.substr(place.start, place.end - place.start),
                    excerpt(line, place.start)};
    const auto holds_word = [&](const Capture& cell) {
      return place.start >= cell.start && place.start < cell.end;
    };
    if (ends_in_label(before, k_checksum_words)) {
      word.role = Role::checksum;
    } else if (std::ranges::any_of(timing_cells, holds_word) ||
               is_named_a_timing(before, word.text, line.substr(place.end, k_label_reach))) {
      word.role = Role::timing;
    }
    return word;
  }

  /// Marks the metrics as timings. Decimals of a similar size on the same line are marked too, as
  /// they are likely the metric's minimum, median and so on.
  void mark_metrics(std::vector<OutputPart>& words) const {
    std::vector<double> values;
    double metric = 0;
    for (size_t index = 0; !m_metrics.empty() && index < words.size(); ++index) {
      // "120,7" may be the decimal 120.7, or the numbers 120 and 7. Try both readings.
      Strings readings = split(words[index].text, ',');
      add_unique(readings, words[index].text);
      double& value = values.emplace_back();
      for (const std::string& reading : readings) {
        value = parse_figure(reading).value_or(PrintedFigure{}).value;
        if (contains(m_metrics, value)) {
          metric = value;
          words[index].role = Role::timing;
        }
      }
    }
    for (size_t index = 0; index < values.size(); ++index) {
      if (words[index].role == Role::result && has_text(words[index].text, ".") &&
          values[index] > metric / 4 && values[index] < metric * 4) {
        words[index].role = Role::timing;
      }
    }
  }

  void end_block() {
    m_digests.back() = std::exchange(m_letters_digest, 0);
    for (size_t letter = 0; letter < m_digests.size(); ++letter) {
      if (const uint64_t digest = std::exchange(m_digests[letter], 0); digest != 0) {
        m_parts[fmt::format("~bulk {} {}", m_blocks, letter)] = {Role::bulk,
                                                                 fmt::format("x{:x}", digest)};
      }
    }
    ++m_blocks;
  }

  const std::vector<double>& m_metrics;
  OutputParts m_parts;
  TimingTable m_table;
  std::map<std::string, size_t> m_occurrences;
  /// The lines without timings, with "#" in place of each number.
  std::string m_exact_lines;
  std::string m_plain_lines;
  /// The current block's digests: one for lines without a letter, one for each first letter, and
  /// one for the order of the lines.
  std::array<uint64_t, 28> m_digests{};
  uint64_t m_letters_digest = 0;
  size_t m_digested_lines = 0;
  size_t m_blocks = 0;
};

}  // namespace

OutputParts split_output(std::string_view output, const std::vector<double>& metrics) {
  size_t count = 1;
  for (size_t at = 0; (at = output.find('\n', at)) != std::string_view::npos; ++at) {
    ++count;
  }
  const size_t max_line_bytes = std::max(k_short_line_bytes, k_long_lines_bytes / count);
  OutputSplitter splitter(metrics);
  for (size_t index = 0, start = 0; start < output.size(); ++index) {
    const std::string_view line = output.substr(start, output.find('\n', start) - start);
    start += line.size() + 1;
    if ((index >= k_split_lines && count - index > k_split_lines) || line.size() > max_line_bytes) {
      splitter.digest_line(line);
    } else {
      // A terminal shows only the last of the progress lines that overwrite each other.
      const bool is_progress = line.size() > 1 && line.find('\0') == std::string_view::npos &&
                               line.rfind('%') != std::string_view::npos;
      splitter.split_line(without_incidentals(
          is_progress ? line.substr(line.rfind('\r', line.size() - 2) + 1) : line));
    }
  }
  return splitter.finish();
}

}  // namespace ablab

#pragma once

#include "core/io/InputFile.h"
#include "core/io/text/NumberTable.h"

#include <map>

namespace voxloom::io {

/// The "key: value" lines that open MRtrix's image and track files.
class MrtrixHeader {
public:
    MrtrixHeader(InputFile& file, const std::string& firstLine);

    [[nodiscard]] bool has(const std::string& key) const { return entries_.contains(key); }
    [[nodiscard]] const std::string& text(const std::string& key) const;
    /// A row for each line with this key.
    [[nodiscard]] NumberTable rows(const std::string& key) const;

    struct Storage {
        /// Nothing for single bits.
        std::optional<DataType> type;
        bool bigEndian = false;
        /// Empty where the data follows the header.
        std::string file;
        std::uint64_t offset = 0;
    };
    [[nodiscard]] Storage storage() const;

private:
    InputFile* file_;
    std::multimap<std::string, std::string> entries_;
};

} // namespace voxloom::io

#include "core/io/MrtrixHeader.h"

#include "core/base/Text.h"

#include <cmath>

namespace voxloom::io {

MrtrixHeader::MrtrixHeader(InputFile& file, const std::string& firstLine) : file_(&file) {
    if (file.readLine() != firstLine) {
        file.fail("does not begin with '" + firstLine + "', so it is not the format that its name says.");
    }
    while (const auto line = file.readLine()) {
        if (*line == "END") {
            return;
        }
        if (const auto colon = line->find(':'); colon != std::string::npos) {
            entries_.emplace(lowerCase(trimmed(line->substr(0, colon))), trimmed(line->substr(colon + 1)));
        }
    }
    // A header whose data is in another file needs no END.
    if (!has("file") || text("file").starts_with(". ")) {
        file.fail("is truncated: its header has no END.");
    }
}

const std::string& MrtrixHeader::text(const std::string& key) const {
    if (!has(key)) {
        file_->fail("has a damaged header: '" + key + "' is missing.");
    }
    return entries_.lower_bound(key)->second;
}

NumberTable MrtrixHeader::rows(const std::string& key) const {
    std::ignore = text(key);
    NumberTable table;
    for (auto [entry, end] = entries_.equal_range(key); entry != end; ++entry) {
        auto& row = table.emplace_back();
        for (const auto& cell : split(entry->second, ", ")) {
            const auto value = parseNumber(cell);
            if (!value) {
                file_->fail("has a damaged header: '" + key + "' is not a list of numbers.");
            }
            row.push_back(*value);
        }
    }
    return table;
}

MrtrixHeader::Storage MrtrixHeader::storage() const {
    auto name = lowerCase(text("datatype"));
    Storage storage{.bigEndian = name.ends_with("be")};
    if (storage.bigEndian || name.ends_with("le")) {
        name.resize(name.size() - 2);
    }
    storage.type = dataTypeNamed(name);
    if (!storage.type && name != "bit") {
        file_->fail("has the data type " + text("datatype") + ", which Voxloom does not read.");
    }
    const auto& location = text("file");
    const auto space = location.rfind(' ');
    const auto offset = space == std::string::npos ? std::nullopt : parseNumber(location.substr(space));
    storage.file = offset ? trimmed(std::string_view(location).substr(0, space)) : location;
    if (storage.file == ".") {
        if (!offset || std::isnan(*offset) || *offset <= 0 || *offset >= 1e12) {
            file_->fail("has a damaged header: 'file' gives no offset for the data.");
        }
        storage.file.clear();
    }
    storage.offset = static_cast<std::uint64_t>(std::clamp(offset.value_or(0), 0.0, 1e15));
    return storage;
}

} // namespace voxloom::io

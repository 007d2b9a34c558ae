#include "core/io/image/NamedFiles.h"

#include "core/base/Text.h"
#include "core/io/image/Arrays.h"

#include <set>

namespace voxloom::io {
namespace {

bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

/// Its runs of digits, and of letters.
std::vector<std::string> tokensOf(const Path& file) {
    std::vector<std::string> tokens;
    for (const auto& word : split(file.stem().string(), "_-. ()[]=,#")) {
        for (std::size_t place = 0; place < word.size(); ++place) {
            tokens.resize(tokens.size() + (place == 0 || isDigit(word[place]) != isDigit(word[place - 1]) ? 1 : 0));
            tokens.back() += word[place];
        }
    }
    return tokens;
}

/// Of the number that follows a word; '?' if that says nothing.
char axisAfter(const std::string& word) {
    for (const auto& [letter, words] : {std::pair{'z', "z zs zslice slice plane section"},
                                        {'c', "c ch chn chan channel w"},
                                        {'t', "t tp tm time timepoint"},
                                        {'s', "s xy pos position series scene m tile f fov field"}}) {
        if (std::ranges::count(split(words, " "), lowerCase(word)) > 0) {
            return letter;
        }
    }
    // As in "embryoT03".
    const auto last = std::string_view("ZCT").find(word.back());
    return last < 3 && word.size() > 1 && word[word.size() - 2] >= 'a' ? "zct"[last] : '?';
}

/// A token that differs between the names.
struct NameField {
    char letter = '?';
    std::vector<std::string> labels;
    /// For each file.
    Sizes places;
    bool isEven = true;
};

NameField fieldOf(const std::vector<std::vector<std::string>>& names, std::size_t token) {
    const auto keyOf = [&](const auto& name) {
        const auto number = isDigit(name[token].front()) ? parseNumber(name[token]) : std::nullopt;
        return std::pair(number.value_or(0), number ? "" : name[token]);
    };
    std::map<std::pair<double, std::string>, std::size_t> values;
    for (const auto& name : names) {
        values[keyOf(name)];
    }
    NameField field;
    std::set<double> steps;
    for (auto value = values.begin(); value != values.end(); ++value) {
        value->second = field.labels.size();
        field.labels.push_back(value->first.second);
        if (value != values.begin()) {
            steps.insert(value->first.first - std::prev(value)->first.first);
        }
    }
    field.isEven = steps.size() <= 1;
    std::ranges::transform(names, std::back_inserter(field.places),
                           [&](const auto& name) { return values.at(keyOf(name)); });
    field.letter = !field.labels.back().empty() ? 'c' : (token > 0 ? axisAfter(names.front()[token - 1]) : '?');
    for (std::size_t file = 0; file < names.size() && field.letter == 's'; ++file) {
        field.labels[field.places[file]] = "position " + names[file][token];
    }
    return field;
}

/// Fields that change together are one, as in "w1DAPI" and "w2GFP".
std::vector<NameField> fieldsOf(const std::vector<std::vector<std::string>>& names) {
    std::vector<NameField> fields;
    for (std::size_t token = 0; token < names.front().size(); ++token) {
        NameField field = fieldOf(names, token);
        const auto twin = std::ranges::find_if(fields, [&](const NameField& other) {
            std::set<std::pair<std::size_t, std::size_t>> pairs;
            for (std::size_t file = 0; file < names.size() && other.labels.size() == field.labels.size(); ++file) {
                pairs.emplace(field.places[file], other.places[file]);
            }
            return pairs.size() == field.labels.size();
        });
        if (twin != fields.end()) {
            twin->letter = twin->letter == '?' ? field.letter : twin->letter;
            for (std::size_t file = 0; file < names.size() && !field.labels.back().empty(); ++file) {
                twin->labels[twin->places[file]] = field.labels[field.places[file]];
            }
        } else if (field.labels.size() > 1) {
            fields.push_back(std::move(field));
        }
    }
    return fields;
}

} // namespace

std::optional<NamedFiles> namedFilesOf(const Path& folder, const std::vector<Path>& files, bool areStacks) {
    std::vector<std::vector<std::string>> names;
    std::ranges::transform(files, std::back_inserter(names), tokensOf);
    if (std::ranges::any_of(names, [&](const auto& name) { return name.size() != names.front().size(); })) {
        return std::nullopt;
    }
    auto fields = fieldsOf(names);
    const auto countOf = [&](char letter) { return std::ranges::count(fields, letter, &NameField::letter); };
    // A number that nothing explains counts slices; so does "s", if no other does.
    for (const char letter : {'?', 's'}) {
        if (!areStacks && countOf('z') == 0 && countOf(letter) == 1) {
            std::ranges::find(fields, letter, &NameField::letter)->letter = 'z';
        }
    }
    // A lone word tells files apart, and not channels.
    const bool isPlain =
        fields.empty() ||
        (fields.size() == 1 &&
         (fields.front().letter == 'z' || (fields.front().letter == 'c' && !fields.front().labels.back().empty())));
    if (isPlain || countOf('?') > 0 || (areStacks && countOf('z') > 0) ||
        std::ranges::any_of(fields, [&](const NameField& field) { return countOf(field.letter) > 1; })) {
        return std::nullopt;
    }
    std::ranges::sort(fields, {}, [](const NameField& field) { return std::string_view("stcz").find(field.letter); });
    NamedFiles named;
    std::map<std::size_t, Path> ordered;
    double count = 1;
    for (const auto& field : fields) {
        named.axes.push_back({field.letter, field.labels.size()});
        named.labels[field.letter] = field.labels;
        count *= static_cast<double>(field.labels.size());
    }
    for (std::size_t file = 0; file < files.size(); ++file) {
        std::size_t place = 0;
        for (const auto& field : fields) {
            place = place * field.labels.size() + field.places[file];
        }
        ordered[place] = files[file];
    }
    if (count != static_cast<double>(ordered.size()) || ordered.size() != files.size() ||
        std::ranges::any_of(fields, [](const NameField& field) { return field.letter == 'z' && !field.isEven; })) {
        throw Question(
            folder,
            "has files that are named by slice, channel or time, but some are missing or there twice. Put the folder "
            "right; or set --uneven-slices to stack, which takes the files as slices, as they come.",
            "uneven-slices", {"stack"});
    }
    std::ranges::transform(ordered, std::back_inserter(named.files), [](const auto& entry) { return entry.second; });
    return named;
}

} // namespace voxloom::io

#include "core/project/Counterparts.h"

#include "core/Demos.h"
#include "core/io/Companions.h"
#include "core/project/Inputs.h"
#include "core/scene/Dependencies.h"

namespace voxloom {
namespace {

/// The words of a path, each after its separator.
std::vector<std::string> wordsOf(const Path& path) {
    std::vector<std::string> words{""};
    for (const char letter : path.string()) {
        if (letter == '/' || letter == '_' || letter == '.') {
            words.insert(words.end(), {std::string(1, letter), ""});
        } else {
            words.back() += letter;
        }
    }
    return words;
}

/// With the words in which two names differ exchanged, as sub-01 for sub-02.
Path withWordsOf(const Path& name, const Path& from, const Path& to) {
    std::map<std::string, std::string> changes;
    // From the end, as the folders above may be of different depths.
    for (auto one = from.end(), other = to.end(); one != from.begin() && other != to.begin();) {
        const auto before = wordsOf((--one)->stem().stem());
        const auto after = wordsOf((--other)->stem().stem());
        for (std::size_t word = 0; word < before.size() && before.size() == after.size(); word += 2) {
            if (before[word] != after[word]) {
                changes.emplace(before[word], after[word]);
            }
        }
    }
    std::string result;
    for (const auto& word : wordsOf(name)) {
        result += changes.contains(word) ? changes.at(word) : word;
    }
    return result;
}

class Exchange {
public:
    Exchange(Project& project, const Replacement& replacement) : project_(&project), replacement_(&replacement) {}

    /// `option` is what --set calls it.
    void take(Path& file, const std::string& option, bool isOfSpecimen) {
        const Path other = counterpartOf(file, *replacement_);
        if (std::error_code error; other != absolutePathOf(file) && std::filesystem::exists(io::fileOf(other), error)) {
            project_->notes.push_back(other.string() + " is taken in place of " + file.string() + ".");
            file = other;
        } else if (isOfSpecimen) {
            throw InputError(file, "belongs to " + replacement_->from.string() + ", and " + replacement_->to.string() +
                                       " has no such file. Name the one to use with --set \"" + option + "=FILE\".");
        } else {
            project_->notes.push_back(file.string() + " is used for " + replacement_->to.string() + " too.");
        }
    }

private:
    Project* project_;
    const Replacement* replacement_;
};

bool isReadAsSpecimens(const Scene& scene, const Layer& source) {
    return std::ranges::any_of(scene.layers, [&](const Layer& layer) {
        return std::ranges::any_of(layer.recipe.table(), [&](const Parameter& row) {
            const Layer* named =
                row.isOfSpecimen ? scene.find(layerIn(layer.recipe.text(row.name)).value_or(0)) : nullptr;
            return named != nullptr && &scene.rootOf(*named) == &source;
        });
    });
}

} // namespace

Path counterpartOf(const Path& file, const Replacement& replacement) {
    const Path from = absolutePathOf(replacement.from);
    const Path to = absolutePathOf(replacement.to);
    const Path within = absolutePathOf(file).lexically_relative(from.parent_path());
    return *within.begin() != ".." ? to.parent_path() / withWordsOf(within, from, to)
                                   : withWordsOf(absolutePathOf(file), from, to);
}

void takeCounterparts(Project& project, std::span<const Replacement> replacements,
                      const std::vector<std::string>& given) {
    const auto changed = std::ranges::find_if(
        replacements, [](const Replacement& any) { return absolutePathOf(any.from) != absolutePathOf(any.to); });
    if (changed == replacements.end()) {
        return;
    }
    Exchange exchange(project, *changed);
    const auto isOpen = [&](const Path& file) {
        return !file.empty() && demoAt(file) == nullptr &&
               std::ranges::count(replacements, file, &Replacement::to) == 0;
    };
    for (auto& layer : project.scene.layers) {
        if (const Path earlier = layer.file; isOpen(earlier)) {
            exchange.take(layer.file, layer.name, isReadAsSpecimens(project.scene, layer));
            layer.placement = layer.file == earlier ? layer.placement : std::nullopt;
        }
        for (const auto& row : layer.recipe.table()) {
            const auto option = layer.name + "." + row.name;
            const bool isGiven = std::ranges::count(given, row.name) + std::ranges::count(given, option) > 0;
            if (Path file = layer.recipe.text(row.name); !isGiven && namesAFile(row, file) && isOpen(file)) {
                exchange.take(file, option,
                              row.isOfSpecimen && std::ranges::count(replacements, project.scene.rootOf(layer).file,
                                                                     &Replacement::to) > 0);
                layer.recipe.set(row.name, file.string());
            }
        }
    }
}

} // namespace voxloom

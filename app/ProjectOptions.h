#pragma once

#include "app/Command.h"
#include "core/project/Inputs.h"
#include "core/project/Project.h"

namespace voxloom::app {

/// The arguments that name a project, and that change it.
struct ProjectOptions {
    std::string file;
    std::vector<std::string> settings;
    bool mayContact = false;

    [[nodiscard]] std::vector<Option> options() {
        return {{"PROJECT", "The .voxloom file.", &file, true},
                {"--set",
                 "NAME=VALUE. NAME is a layer's name, for its file; input, for the first layer's; LAYER.PARAMETER; or "
                 "a parameter, for every layer that has it. It can be repeated.",
                 &settings},
                {"--online", "Contact the addresses that the project names.", &mayContact}};
    }

    /// Throws InputError for an input that is missing, and warns of one that has changed.
    [[nodiscard]] Project read(const Say& say) const {
        Project project = readProject(file);
        if (const auto addresses = addressesOf(project.scene); !addresses.empty() && !mayContact) {
            throw InputError(file, "reads " + addresses.front() + ". Pass --online to contact that.");
        }
        applySettings(project, settings);
        std::ranges::for_each(project.notes, say);
        for (const auto& problem : problemsOf(project)) {
            if (problem.isMissing) {
                throw InputError(problem.text + " " + file + " needs it; --set gives a layer another file.");
            }
            say("Warning: " + problem.text);
        }
        return project;
    }
};

} // namespace voxloom::app

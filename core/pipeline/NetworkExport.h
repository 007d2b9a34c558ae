#pragma once

#include "core/pipeline/Operation.h"

namespace voxloom {

/// The options of a command that asks for a network's further tables, after its own.
[[nodiscard]] std::vector<CommandOption> withNetworkTables(std::vector<CommandOption> own);
/// Whether an export's option names one of those.
[[nodiscard]] bool isNetworkTable(const std::string& option);
/// Throws InputError for a value of those options that has the wrong form.
void requireNetworkOptions(const Export& output);

void writeNetwork(const HostData& data, Export& output, const Progress& progress);

} // namespace voxloom

#include "core/pipeline/Operation.h"

/// Adds the operation that a function in an engine's folder describes.
#define VOXLOOM_OPERATION(function)                                                                                    \
    extern Operation function();                                                                                       \
    all.push_back((function)())

namespace voxloom {

std::span<const Operation> operations() {
    static const auto list = [] {
        std::vector<Operation> all;
        VOXLOOM_OPERATION(imageOperation);
        VOXLOOM_OPERATION(trackOperation);
        VOXLOOM_OPERATION(fitOperation);
        VOXLOOM_OPERATION(dissectOperation);
        VOXLOOM_OPERATION(regionOperation);
        VOXLOOM_OPERATION(cropOperation);
        VOXLOOM_OPERATION(filterOperation);
        VOXLOOM_OPERATION(registerOperation);
        VOXLOOM_OPERATION(transformOperation);
        VOXLOOM_OPERATION(classifyOperation);
        VOXLOOM_OPERATION(segmentOperation);
        VOXLOOM_OPERATION(measureOperation);
        VOXLOOM_OPERATION(traceOperation);
        VOXLOOM_OPERATION(networkOperation);
        VOXLOOM_OPERATION(reconstructOperation);
        VOXLOOM_OPERATION(backboneOperation);
        return all;
    }();
    return list;
}

const Operation& operationNamed(std::string_view name) {
    const auto found = std::ranges::find(operations(), name, &Operation::name);
    return found != operations().end() ? *found : throw InputError("'" + std::string(name) + "' is not known");
}

} // namespace voxloom

#include "core/base/Version.h"
#include "cuda/Cuda.h"
#include "python/Bindings.h"

namespace voxloom::python {
namespace {

/// As the class of that name in the package.
void raise(const char* kind, const std::exception& error) {
    PyErr_SetObject(nb::module_::import_("voxloom._messages").attr(kind).ptr(), textOf(error.what()).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const InputError& error) {
        raise("InputError", error);
    } catch (const DeviceError& error) {
        raise("DeviceError", error);
    } catch (const std::filesystem::filesystem_error& error) {
        PyErr_SetObject(PyExc_OSError, textOf(error.what()).ptr());
    }
}

} // namespace

nb::str textOf(const std::string& text) {
    return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

} // namespace voxloom::python

NB_MODULE(_core, module) { // NOLINT(performance-unnecessary-value-param)
    using namespace voxloom::python;
    nb::register_exception_translator(translate);
    // Results that live until the interpreter ends are no leaks.
    nb::set_leak_warnings(false);
    module.attr("version") = voxloom::version;
    module.def(
        "count_gpus", [] { return voxloom::cuda::status().usable() ? voxloom::cuda::status().count : 0; },
        nb::call_guard<nb::gil_scoped_release>());
    bindLoans(module);
    bindCalls(module);
    bindDescriptions(module);
    bindProjects(module);
}

#pragma once

#include "core/base/Error.h"
#include "core/compute/Device.h"

#include <tiffio.h>

namespace voxloom::io {

/// In the order of DataType.
inline constexpr std::array<int, 10> sampleFormats{
    SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT,  SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT,    SAMPLEFORMAT_UINT,
    SAMPLEFORMAT_INT,  SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT,  SAMPLEFORMAT_IEEEFP, SAMPLEFORMAT_IEEEFP};

/// An open file that keeps libtiff's first error, where the library would print it.
class Tiff : public NonCopyable {
public:
    Tiff(const Path& path, const char* mode) {
        const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                       TIFFOpenOptionsFree);
        TIFFOpenOptionsSetErrorHandlerExtR(options.get(), record, &error);
        TIFFOpenOptionsSetWarningHandlerExtR(options.get(), record, &warning_);
        handle_.reset(TIFFOpenExt(path.c_str(), mode, options.get()));
    }
    [[nodiscard]] TIFF* get() const { return handle_.get(); }

    template <class T>
    [[nodiscard]] T field(std::uint32_t tag, T fallback = {}) const {
        TIFFGetFieldDefaulted(get(), tag, &fallback);
        return fallback;
    }

    /// The bytes of a tag that libtiff does not know, whose elements have this size.
    [[nodiscard]] std::span<const std::byte> privateField(std::uint32_t tag, int elementSize = 1) const {
        const TIFFField* known = TIFFFindField(get(), tag, TIFF_ANY);
        std::uint32_t count = 0;
        const std::byte* bytes = nullptr;
        if (known != nullptr && TIFFFieldSetGetCountSize(known) == 4 && TIFFFieldSetGetSize(known) == elementSize) {
            TIFFGetField(get(), tag, &count, &bytes);
        }
        return {bytes, bytes != nullptr ? std::size_t{count} * elementSize : 0};
    }

    std::string error;

private:
    static int record(TIFF* /*file*/, void* target, const char* /*module*/, const char* format, va_list arguments) {
        if (auto& message = *static_cast<std::string*>(target); message.empty()) {
            std::array<char, 300> text{};
            std::ignore = std::vsnprintf(text.data(), text.size(), format, arguments);
            message = text.data();
        }
        return 1;
    }

    std::string warning_;
    std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
};

} // namespace voxloom::io

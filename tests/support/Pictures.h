#pragma once

#include <QImage>

namespace voxloom::test {

/// The mean difference of their red, green and blue, from 0 to 255. Throws if their sizes differ.
[[nodiscard]] double differenceOf(const QImage& first, const QImage& second);

} // namespace voxloom::test

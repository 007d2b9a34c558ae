#include "tests/support/Pictures.h"

namespace voxloom::test {

double differenceOf(const QImage& first, const QImage& second) {
    if (first.isNull() || first.size() != second.size()) {
        throw std::runtime_error("The pictures are missing, or differ in size.");
    }
    double sum = 0;
    for (int row = 0; row < first.height(); ++row) {
        for (int column = 0; column < first.width(); ++column) {
            const QRgb one = first.pixel(column, row);
            const QRgb other = second.pixel(column, row);
            sum += std::abs(qRed(one) - qRed(other)) + std::abs(qGreen(one) - qGreen(other)) +
                   std::abs(qBlue(one) - qBlue(other));
        }
    }
    return sum / 3 / first.width() / first.height();
}

} // namespace voxloom::test

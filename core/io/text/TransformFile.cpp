#include "core/io/text/TransformFile.h"

#include "core/base/Grid.h"
#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/OutputFile.h"
#include "core/io/image/ItkReading.h"
#include "core/io/text/TextTable.h"

namespace voxloom::io {
namespace {

constexpr std::string_view ownComment = "# Voxloom: from the moving image's world to the fixed image's, in RAS";

/// MATLAB's version 4 has five numbers before each array's name and values: its type, its rows, its columns, whether it
/// is complex, and the name's length. ITK's reader believes them, and aborts where they are wrong.
void requireWholeArrays(const Path& path, std::string_view bytes) {
    constexpr std::size_t headerBytes = 20;
    int arrays = 0;
    for (; bytes.size() >= headerBytes; ++arrays) {
        const auto [type, rows, columns, isComplex, letters] =
            BinaryFields{std::as_bytes(std::span(bytes))}.get<std::array<std::uint32_t, 5>>(0);
        const std::size_t size = headerBytes + letters + std::size_t{rows} * (type == 0 ? 8 : 4);
        if ((type != 0 && type != 10) || columns != 1 || isComplex != 0 || letters == 0 || rows == 0 ||
            size > bytes.size() || bytes[headerBytes + letters - 1] != 0) {
            break;
        }
        bytes.remove_prefix(size);
    }
    if (!bytes.empty() || arrays != 2) {
        throw InputError(path, "is truncated, or is not one linear transform as ITK or ANTs writes it.");
    }
}

TransformFile readRowsOfMatrix(const Path& path) {
    const TextTable table(path);
    table.requireEvenRows();
    if (table.width() != 4 || table.rows().size() < 3 || table.rows().size() > 4) {
        throw InputError(path, "is no matrix, which has three or four rows of four numbers.");
    }
    TransformFile file;
    for (int row = 0; row < std::ssize(table.rows()); ++row) {
        for (int column = 0; column < 4; ++column) {
            file.matrix[column][row] = table.numberAt(table.rows()[row], column);
        }
    }
    const auto comments = join(table.comments(), "\n");
    if (comments.find(ownComment.substr(2, 40)) != std::string::npos) {
        file.kind = TransformKind::World;
    } else if (comments.find("command_history") != std::string::npos || comments.find("centre") != std::string::npos) {
        file.kind = TransformKind::Mrtrix;
    } else if (formatOf(path) == ".mat") {
        file.kind = TransformKind::Fsl;
    }
    return file;
}

} // namespace

TransformFile readTransform(const Path& path) {
    requireFile(path);
    const std::string start = InputFile(path).readStart();
    const bool isBinary = formatOf(path) == ".mat" && start.substr(0, 4).find('\0') != std::string::npos;
    if (isBinary) {
        requireWholeArrays(path, start);
    }
    const TransformFile file = isBinary || start.find("Insight Transform File") != std::string::npos
                                   ? TransformFile{readItkTransform(path, isBinary), TransformKind::Itk}
                                   : readRowsOfMatrix(path);
    const glm::dmat4& matrix = file.matrix;
    if (glm::distance(glm::dvec4(matrix[0][3], matrix[1][3], matrix[2][3], matrix[3][3]), {0, 0, 0, 1}) > 1e-6) {
        throw InputError(path, "is no affine matrix: its last row is not 0 0 0 1.");
    }
    return Grid{{1, 1, 1}, matrix}.isValid() ? file : throw InputError(path, "holds a matrix that cannot be inverted.");
}

void writeTransform(const Path& path, const glm::dmat4& matrix) {
    std::string text;
    for (int element = 0; element < 16; ++element) {
        text += numberText(matrix[element % 4][element / 4] + 0.0, 12) + (element % 4 < 3 ? ' ' : '\n');
    }
    writeText(path, text + std::string(ownComment) + '\n');
}

bool isMatrixFile(const Path& path) {
    return lowerCase(path.extension().string()) == ".txt";
}

} // namespace voxloom::io

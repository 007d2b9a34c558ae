#include "ui/window/RawDialog.h"

#include "core/base/Text.h"
#include "ui/QtText.h"
#include "ui/Theme.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QPushButton>
#include <QRegularExpression>
#include <QSpinBox>

namespace voxloom::ui {
namespace {

class RawDialog : public QDialog {
public:
    RawDialog(QWidget* parent, const Path& file)
        : QDialog(parent), form_(new QFormLayout(this)), type_(new QComboBox(this)), bigEndian_(new QCheckBox(this)),
          sizeNote_(new QLabel(this)),
          buttons_(new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel, this)) {
        setWindowTitle("Open " + qt(file.filename().string()));
        setObjectName("raw layout");
        applyStyleSheet(*bigEndian_);
        setAttribute(Qt::WA_DeleteOnClose);
        std::error_code unknown;
        if (const auto size = std::filesystem::file_size(file, unknown); !unknown && file.extension() != ".gz") {
            fileBytes_ = static_cast<double>(size);
        }
        for (std::size_t axis = 0; axis < 3; ++axis) {
            shape_.at(axis) = addNumber(QString("Voxels along ") + std::string_view("xyz").at(axis), 1);
        }
        for (const auto name : dataTypeNames) {
            type_->addItem(qt(std::string(name)));
        }
        type_->setObjectName("Type");
        form_->addRow("Type", type_);
        form_->addRow("Big-endian", bigEndian_);
        header_ = addNumber("Header bytes", 0);
        form_->addRow(sizeNote_);
        form_->addRow(buttons_);
        connect(type_, &QComboBox::currentIndexChanged, this, &RawDialog::checkSize);
        connect(buttons_, &QDialogButtonBox::accepted, this, &QDialog::accept);
        connect(buttons_, &QDialogButtonBox::rejected, this, &QDialog::reject);
        guessFrom(qt(lowerCase(file.filename().string())));
        checkSize();
    }

    [[nodiscard]] Parameters recipe() const {
        return Parameters(imageParameters())
            .set("raw-shape", numbersOf(shape()))
            .set("raw-type", type_->currentText().toStdString())
            .set("raw-offset", static_cast<double>(header_->value()))
            .set("raw-big-endian", bigEndian_->isChecked());
    }

private:
    QSpinBox* addNumber(const QString& label, int least) {
        auto* box = new QSpinBox(this);
        box->setObjectName(label);
        box->setRange(least, 1 << 30);
        form_->addRow(label, box);
        connect(box, &QSpinBox::valueChanged, this, &RawDialog::checkSize);
        return box;
    }

    [[nodiscard]] glm::dvec3 shape() const { return {shape_[0]->value(), shape_[1]->value(), shape_[2]->value()}; }
    [[nodiscard]] double voxelCount() const { return shape().x * shape().y * shape().z; }
    [[nodiscard]] double voxelBytes() const {
        return static_cast<double>(sizeOf(static_cast<DataType>(type_->currentIndex())));
    }

    /// Names such as head_256x256x113_uint16.raw are the custom; failing that, a cube.
    void guessFrom(const QString& name) {
        const auto type = QRegularExpression("u?int(8|16|32|64)|float(32|64)").match(name);
        type_->setCurrentText(type.captured());
        const auto sizes = QRegularExpression(R"((\d+)x(\d+)x(\d+))").match(name);
        for (int axis = 0; axis < 3; ++axis) {
            shape_.at(axis)->setValue(sizes.hasMatch() ? sizes.captured(axis + 1).toInt()
                                                       : static_cast<int>(std::cbrt(fileBytes_ / voxelBytes()) + 1e-6));
        }
        if (const double bytes = fileBytes_ / voxelCount();
            sizes.hasMatch() && !type.hasMatch() && (bytes == 2 || bytes == 4)) {
            type_->setCurrentText(bytes == 2 ? "uint16" : "float32");
        }
    }

    void checkSize() {
        const double spare = fileBytes_ - header_->value() - voxelCount() * voxelBytes();
        const auto bytes = qt(countText(static_cast<std::uint64_t>(std::min(std::abs(spare), 1e19))));
        if (fileBytes_ > 0) {
            sizeNote_->setText(spare == 0 ? "This fills the file exactly."
                                          : (spare > 0 ? bytes + " bytes are left over."
                                                       : "The file is " + bytes + " bytes too short."));
            buttons_->button(QDialogButtonBox::Open)->setEnabled(spare >= 0);
        }
    }

    QFormLayout* form_;
    std::array<QSpinBox*, 3> shape_{};
    QComboBox* type_;
    QCheckBox* bigEndian_;
    QSpinBox* header_ = nullptr;
    QLabel* sizeNote_;
    QDialogButtonBox* buttons_;
    /// Zero if that says nothing of the voxels.
    double fileBytes_ = 0;
};

} // namespace

void askForRawLayout(QWidget* parent, Workspace& workspace, const Path& file) {
    auto* dialog = new RawDialog(parent, file);
    QObject::connect(dialog, &QDialog::accepted, parent,
                     [dialog, file, &workspace] { workspace.openAs({file, "image", dialog->recipe()}); });
    dialog->open();
}

void openFiles(QWidget* parent, Workspace& workspace, std::vector<Path> files) {
    const auto raw = std::ranges::stable_partition(files, [](const Path& file) { return !io::isRawFile(file); });
    for (const auto& file : raw) {
        askForRawLayout(parent, workspace, file);
    }
    files.erase(raw.begin(), raw.end());
    workspace.open(files);
}

} // namespace voxloom::ui

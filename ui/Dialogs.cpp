#include "ui/Dialogs.h"

#include "core/io/image/VolumeFile.h"
#include "ui/QtText.h"

#include <QFileDialog>
#include <QFileInfo>
#include <QMessageBox>

namespace voxloom::ui {
namespace {

QFileDialog* makeDialog(QWidget* parent, const QString& title, const QString& filters, QFileDialog::FileMode mode,
                        const std::function<void(const std::vector<Path>&)>& chosen) {
    auto* dialog = new QFileDialog(parent, title, {}, filters);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    dialog->setOption(QFileDialog::HideNameFilterDetails, mode != QFileDialog::AnyFile);
    QObject::connect(dialog, &QDialog::accepted, parent, [dialog, chosen] {
        std::vector<Path> files;
        for (const auto& file : dialog->selectedFiles()) {
            files.emplace_back(file.toStdString());
        }
        chosen(files);
    });
    return dialog;
}

} // namespace

QString imageFilter(const QString& title, const QString& otherPatterns) {
    QString patterns;
    for (const auto& extension : io::volumeExtensions()) {
        patterns += QString(" *%1 *%1.gz").arg(extension.c_str());
    }
    return title + " (" + (otherPatterns + patterns).trimmed() + ");;All files (*)";
}

void askForFolder(QWidget* parent, const QString& title, const std::function<void(const std::vector<Path>&)>& chosen) {
    makeDialog(parent, title, {}, QFileDialog::Directory, chosen)->open();
}

void askForFiles(QWidget* parent, const QString& title, const QString& filters,
                 const std::function<void(const std::vector<Path>&)>& chosen) {
    makeDialog(parent, title, filters, QFileDialog::ExistingFiles, chosen)->open();
}

void askForFile(QWidget* parent, const QString& title, const QString& filters,
                const std::function<void(const Path&)>& chosen) {
    makeDialog(parent, title, filters, QFileDialog::ExistingFile, [chosen](const auto& files) {
        chosen(files.front());
    })->open();
}

void askBeforeReplacing(QWidget* parent, const Path& file, const Path& chosen, const std::function<void()>& then) {
    if (std::error_code error; file == chosen || !std::filesystem::exists(file, error)) {
        then();
        return;
    }
    auto* box = new QMessageBox(QMessageBox::Warning, "Replace the file?",
                                qt(file.filename().string()) + " exists already. Replace it?",
                                QMessageBox::Yes | QMessageBox::No, parent);
    box->setTextFormat(Qt::PlainText);
    box->setDefaultButton(QMessageBox::No);
    box->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(box, &QDialog::finished, parent, [then](int answer) {
        if (answer == QMessageBox::Yes) {
            then();
        }
    });
    box->open();
}

void askWhereToSave(QWidget* parent, const QString& title, const QString& name, const QString& filters,
                    const std::function<void(const Path&)>& chosen) {
    auto* dialog = makeDialog(parent, title, filters, QFileDialog::AnyFile,
                              [chosen](const auto& files) { chosen(files.front()); });
    const auto takeSuffix = [dialog](const QString& filter) {
        dialog->setDefaultSuffix(filter.section("*.", 1, 1).section(')', 0, 0).trimmed());
    };
    takeSuffix(filters);
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, takeSuffix);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    // The first time, it opens beside the project or its data; later, where the user last went.
    QWidget* window = parent->window();
    if (const QFileInfo file(window->windowFilePath()); file.exists() && !window->property("hasSaved").toBool()) {
        dialog->setDirectory(file.absolutePath());
    }
    QObject::connect(dialog, &QDialog::accepted, window, [window] { window->setProperty("hasSaved", true); });
    dialog->selectFile(QString(name).replace('/', '_'));
    dialog->open();
}

} // namespace voxloom::ui

#pragma once

#include <QFrame>

class QVBoxLayout;

namespace voxloom::ui {

class Document;

/// What lies over the views while nothing is open: the demos, and the recent files.
class Welcome : public QFrame {
public:
    /// The window must have its actions.
    Welcome(QWidget& views, Document& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    Document* document_;
    QVBoxLayout* recent_;
};

} // namespace voxloom::ui

#include "ui/Icons.h"

#include <QGuiApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>

namespace voxloom::ui {
namespace {

QSvgRenderer& iconSheet() {
    static auto* sheet = new QSvgRenderer(QString(":/icons.svg"), qGuiApp);
    return *sheet;
}

class LineIcon : public QIconEngine {
public:
    explicit LineIcon(QString id) : id_(std::move(id)) {}

    [[nodiscard]] QIconEngine* clone() const override { return new LineIcon(id_); }

    void paint(QPainter* painter, const QRect& place, QIcon::Mode mode, QIcon::State state) override {
        painter->drawPixmap(place, pixmap(place.size() * painter->device()->devicePixelRatio(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
        QPixmap picture(size);
        picture.fill(Qt::transparent);
        QPainter painter(&picture);
        painter.setWindow(iconSheet().viewBox());
        iconSheet().render(&painter, id_, iconSheet().boundsOnElement(id_));
        painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
        painter.fillRect(iconSheet().viewBox(),
                         QGuiApplication::palette().color(
                             mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active, QPalette::ButtonText));
        return picture;
    }

private:
    QString id_;
};

} // namespace

QIcon iconFor(const QString& text) {
    QStringList ids = text.toLower().remove("…").split(' ');
    ids.prepend(ids.join('-'));
    const auto found = std::ranges::find_if(ids, [](const QString& id) { return iconSheet().elementExists(id); });
    return found != ids.end() ? QIcon(new LineIcon(*found)) : QIcon();
}

} // namespace voxloom::ui

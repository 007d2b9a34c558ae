#include "tests/support/engine/Tomography.h"
#include "core/base/Text.h"
#include "core/io/OutputFile.h"
#include "core/reconstruct/Phantom.h"
#include "core/reconstruct/Responses.h"
#include "core/reconstruct/Tables.h"
#include "core/reconstruct/scan/Angles.h"
#include "tests/support/Suite.h"

#include <complex>
#include <random>

namespace voxloom::test::tomography_suite {
namespace {

using reconstruct::Shown;
constexpr double halfTurn = std::numbers::pi;

/// Filtered backprojection as its formula has it, in double precision and with no transform.
std::function<double(glm::dvec2)> byDefinition(const Volume& sinogram, const Numbers& degrees, double centre,
                                               const Numbers& shifts) {
    const int width = sinogram.grid.shape.x;
    std::vector<Numbers> filtered(degrees.size(), Numbers(width + 1));
    for (std::size_t view = 0; view < degrees.size(); ++view) {
        for (int pair = 0; pair < width * width; ++pair) {
            const int step = pair / width - pair % width;
            filtered[view][pair / width] +=
                sinogram.at(view * width + pair % width) *
                (step == 0 ? 0.25 : (step % 2 == 0 ? 0 : -1 / std::pow(halfTurn * step, 2)));
        }
    }
    return [=](glm::dvec2 place) {
        double sum = 0;
        for (std::size_t view = 0; view < degrees.size(); ++view) {
            const double angle = degrees[view] * halfTurn / 180;
            const double column = centre + shifts[view] + place.x * std::cos(angle) - place.y * std::sin(angle);
            sum += std::lerp(filtered[view].at(static_cast<int>(column)),
                             filtered[view].at(static_cast<int>(column) + 1), column - std::floor(column));
        }
        return sum * halfTurn / static_cast<double>(degrees.size());
    };
}

/// Reconstruction, on phantoms.
class TomographyTest : public Suite {
    Q_OBJECT

    Reconstructed run(const Volume& pages, const Numbers& degrees, const Settings& settings = {},
                      Shown shown = Shown::Volume) {
        io::writeVolume(scratch("scan.tif"), pages);
        io::writeText(scratch("angles.txt"), numbersText(degrees));
        return reconstructOn(engine(), scratch("scan.tif"),
                             settings + Settings{"angles=" + scratch("angles.txt").string()}, shown);
    }
    static double errorFrom(const Volume& volume, const Ellipses& phantom, double radius,
                            glm::dvec2 offset = glm::dvec2(0)) {
        return errorOf(volume, [&](glm::dvec2 place) { return valueAt(phantom, place + offset); }, radius);
    }

private slots:
    void sheppLoganComesBackAsTheFormulaGivesIt_data() {
        QTest::addColumn<int>("width");
        QTest::addColumn<double>("centre");
        QTest::addColumn<double>("wobble");
        QTest::newRow("even") << 160 << 80.0 << 0.0;
        QTest::newRow("odd") << 161 << 80.0 << 0.0;
        QTest::newRow("fractional") << 160 << 82.3 << 0.0;
        QTest::newRow("wobbling") << 161 << 79.5 << 2.5;
    }

    void sheppLoganComesBackAsTheFormulaGivesIt() {
        QFETCH(int, width);
        QFETCH(double, centre);
        QFETCH(double, wobble);
        const auto angles = evenAngles(225, 0.8);
        Numbers shifts(angles.size());
        std::ranges::transform(angles, shifts.begin(), [&](double angle) { return wobble * std::sin(0.37 * angle); });
        io::writeText(scratch("shifts.txt"), numbersText(shifts));
        const auto head = sheppLogan(74);
        const auto sinogram = sinogramOf(head, width, angles, centre, shifts);
        const Settings where{centre == 80 ? "filter=ram-lak" : "center=" + numberText(centre),
                             "shifts=" + scratch("shifts.txt").string()};
        const auto slice = run(sinogram, angles, where).volume;
        QCOMPARE(slice.grid.shape, glm::ivec3(width, width, 1));
        QCOMPARE_LT(errorOf(slice, byDefinition(sinogram, angles, centre, shifts), 73), 2e-5);
        // Within the skull, the contrasts are 1 and 2%.
        QCOMPARE_LT(errorFrom(slice, head, 38), 0.004);
    }

    void theFourierMethodAgreesInAnyRegion() {
        const auto angles = evenAngles(200, 0.9, -40);
        const auto blobs = softBlobs(70);
        const auto sinogram = sinogramOf(blobs, 151, angles, 73.4);
        for (const auto& [region, offset] : {std::pair{Settings{}, glm::dvec2(0)},
                                             {{"size=71,40", "offset=-20.5,-25"}, {-20.5, -25}},
                                             {{"size=200"}, {0, 0}},
                                             {{"size=90,1"}, {0, 0}}}) {
            const auto direct = run(sinogram, angles, region + Settings{"center=73.4"}).volume;
            QCOMPARE_LT(errorFrom(direct, blobs, 70, offset), 0.015);
            QCOMPARE_LT(
                differenceOf(run(sinogram, angles, region + Settings{"center=73.4", "method=fourier"}).volume, direct),
                0.005);
        }
    }

    void anyAnglesAreWeighted() {
        Numbers crowded = evenAngles(150, 0.3);
        std::ranges::copy(evenAngles(90, 1.5, 45), std::back_inserter(crowded));
        std::ranges::shuffle(
            crowded, std::mt19937(1)); // NOLINT(*-msc*, bugprone-random-generator-seed): the same order every time
        const auto blobs = softBlobs(60);
        for (const auto& angles : {crowded, evenAngles(181, 1), evenAngles(361, 1), evenAngles(251, -1.3, 20)}) {
            for (const std::string method : {"direct", "fourier"}) {
                QCOMPARE_LT(
                    errorFrom(run(sinogramOf(blobs, 128, angles, 64), angles, {"method=" + method}).volume, blobs, 60),
                    0.02);
            }
        }
        // Over a limited range, each angle stands for one step and no more.
        for (const double share : reconstruct::sharesOf(evenAngles(41, 0.05, -1), halfTurn)) {
            VERIFY_NEAR(share, 0.05, 1e-9);
        }
    }

    void aFullTurnWithItsAxisNearAnEdgeSeesTwiceAsMuch() {
        const auto angles = evenAngles(480, 0.75);
        const auto blobs = softBlobs(100);
        for (const double centre : {17.3, 109.6}) {
            const auto [volume, plan] = run(sinogramOf(blobs, 128, angles, centre), angles, {"center=auto"});
            VERIFY_NEAR(plan.centre, centre, 0.1);
            QCOMPARE(volume.grid.shape.x, 224);
            QCOMPARE_LT(errorFrom(volume, blobs, 100), 0.015);
        }
    }

    void theCentreIsFoundThroughNoise() {
        std::mt19937 random(3); // NOLINT(*-msc*, bugprone-random-generator-seed): the same cases every time
        const auto share = [&] { return static_cast<double>(random()) / 0x1p32 - 0.5; };
        for (int round = 0; round < 12; ++round) {
            const auto angles =
                std::array{evenAngles(180, 1), evenAngles(91, 2, -90), evenAngles(200, 1.8), evenAngles(61, 2, -60)}.at(
                    round % 4);
            const double centre = 100 + 50 * share();
            auto sinogram = sinogramOf(softBlobs(70), 201, angles, centre);
            for (float& value : sinogram.stored<float>()) {
                value += static_cast<float>(0.01 * share());
            }
            VERIFY_NEAR(run(sinogram, angles, {"center=auto"}).plan.centre, centre, round % 4 == 3 ? 1 : 0.3);
        }
    }

    void aScanWithNoAnglesIsTakenAsTheTurnThatItShows() {
        std::mt19937 random(4); // NOLINT(*-msc*, bugprone-random-generator-seed): the same cases every time
        const auto share = [&] { return static_cast<double>(random()) / 0x1p32 - 0.5; };
        const auto lastAngleGuessed = [&](const Ellipses& phantom, const Numbers& angles, double centre) {
            auto sinogram = sinogramOf(phantom, 128, angles, centre);
            const double noise = share() > 0 ? 0.004 : 0;
            for (float& value : sinogram.stored<float>()) {
                value += static_cast<float>(noise * share());
            }
            io::writeVolume(scratch("bare.tif"), sinogram);
            const auto recipe = parametersOf(reconstruct::reconstructParameters(), {"values=attenuation"});
            return reconstruct::Projections(scratch("bare.tif"), recipe).angles().back() * 180 / halfTurn;
        };
        const Ellipse tube{0.02, {45, 45}};
        const Ellipses cross{{0.02, {40, 10}}, {0.02, {10, 40}}};
        for (int round = 0; round < 40; ++round) {
            Ellipses grains(round % 2, tube);
            for (int grain = 0; grain <= round % 5; ++grain) {
                grains.push_back(
                    {0.02, {7 + 8 * share(), 7 + 8 * share()}, {60 * share(), 60 * share()}, 180 * share()});
            }
            const Ellipses nearTheAxis{{0.02, {15, 15}, {2 * share(), 2 * share()}, 0, true}};
            const int steps = 60 + 7 * round;
            const double centre = 64 + 30 * share();
            for (const auto& phantom : {grains, sheppLogan(45), {tube}, nearTheAxis}) {
                const auto half = evenAngles(steps, 180.0 / steps, round % 3 == 0 ? 0 : 360 * share());
                VERIFY_NEAR(lastAngleGuessed(phantom, half, centre), 180 - 180.0 / steps, 1e-9);
            }
            VERIFY_MENTIONS(refusalOf([&] { lastAngleGuessed(cross, evenAngles(steps, 360.0 / steps), centre); }),
                            "--angles");
            const auto full = evenAngles(steps + round % 3 % 2, 360.0 / steps);
            VERIFY_NEAR(lastAngleGuessed(grains, full, centre), full.back(), 1e-9);
        }
    }

    void edgePaddingTakesAwayTheBrightRim() {
        const auto angles = evenAngles(120, 1.5);
        const Ellipses wide{{0.01, {150, 150}}};
        const auto sinogram = sinogramOf(wide, 100, angles, 50);
        const auto zeros = run(sinogram, angles, {"values=attenuation", "padding=zeros"}).volume;
        const auto unevenness = [](const Volume& slice) {
            return std::abs(slice.at(50 * 100 + 3) - slice.at(50 * 100 + 50));
        };
        QCOMPARE_LT(5 * unevenness(run(sinogram, angles, {"values=attenuation"}).volume), unevenness(zeros));
    }

    void eachWindowHasItsShape() {
        using enum reconstruct::Filter;
        for (const auto& [filter, half, threeQuarters] : {std::tuple{RamLak, 1.0, 1.0},
                                                          {SheppLogan, 0.9003, 0.7842},
                                                          {Cosine, 0.7071, 0.3827},
                                                          {Hamming, 0.54, 0.2147},
                                                          {Hann, 0.5, 0.1464},
                                                          {Tukey, 1, 0.5},
                                                          {Lanczos, 0.6366, 0.3001}}) {
            const auto response = reconstruct::responseOf({filter, 0.5, {}, 512}, false);
            VERIFY_NEAR(response[64] * 512 / 0.125, half, 1e-3);
            VERIFY_NEAR(response[512 - 96] * 512 / 0.1875, threeQuarters, 1e-3);
            QCOMPARE(response[129], 0.0F);
        }
    }

    void badPixelsAreMendedAndNotSpread() {
        const auto angles = evenAngles(120, 1.5);
        const auto blobs = softBlobs(60);
        auto counts = sinogramOf(blobs, 128, angles, 64);
        auto flat = Volume::zeros({{128, 1, 1}});
        for (std::size_t index = 0; index < counts.grid.voxelCount(); ++index) {
            flat.stored<float>()[index % 128] = index % 128 == 70 ? 0 : 1000 + static_cast<float>(index % 128 % 7) * 40;
            counts.stored<float>()[index] =
                flat.stored<float>()[index % 128] * std::exp(-counts.stored<float>()[index]);
        }
        for (const auto& [index, value] : {std::pair{900, 0.0F},
                                           {4000, std::nanf("")},
                                           {7231, -5},
                                           {9000, std::numeric_limits<float>::infinity()}}) {
            counts.stored<float>()[index] = value;
        }
        std::ranges::fill(counts.stored<float>().subspan(128 * 50, 128), 0);
        io::writeVolume(scratch("flat.tif"), flat);
        QCOMPARE_LT(errorFrom(run(counts, angles, {"flats=" + scratch("flat.tif").string()}).volume, blobs, 60), 0.025);
    }

    void paganinRecoversACylindersThickness() {
        // A rod of radius 40 pixels of 1 µm, by Fresnel propagation over 20 mm at 0.5 Å, with delta over beta 200.
        constexpr int width = 256;
        constexpr double attenuation = 1e-3;
        const auto chord = [](int column) { return projected({{1, {40, 40}}}, 0, column - width / 2.0); };
        std::vector<std::complex<double>> spectrum(width);
        for (int pair = 0; pair < width * width; ++pair) {
            const int frequency = pair / width - width / 2;
            spectrum[pair / width] +=
                std::exp(-attenuation / 2 * chord(pair % width) * std::complex<double>(1, 200)) *
                std::polar(1.0 / width, -2 * halfTurn * frequency * (pair % width) / width -
                                            halfTurn * 0.5e-4 * 2e4 * std::pow(1.0 * frequency / width, 2));
        }
        auto frames = Volume::zeros({{width, 5, 3}});
        for (std::size_t index = 0; index < frames.grid.voxelCount(); ++index) {
            std::complex<double> wave;
            for (int frequency = -width / 2; frequency < width / 2; ++frequency) {
                wave += spectrum[frequency + width / 2] *
                        std::polar(1.0, 2 * halfTurn * frequency * static_cast<double>(index % width) / width);
            }
            frames.stored<float>()[index] = static_cast<float>(std::norm(wave));
        }
        const Settings phase{"values=transmission", "paganin=true", "delta-beta=200",
                             "energy=24.797",       "distance=20",  "pixel-size=1"};
        const auto found = run(frames, {0, 60, 120}, phase, Shown::Attenuation).volume;
        for (const int column : {128, 110, 150, 160}) {
            VERIFY_NEAR(found.at(found.grid.indexOf({column, 2, 3})) / attenuation / chord(column), 1.0, 0.05);
        }
        // Without it, the fringe at the wall is far from the thickness.
        QCOMPARE_GT(std::abs(-std::log(frames.at(167)) / attenuation / chord(167) - 1), 1);
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = run(frames, {0, 60, 120}, {"paganin=true"}); }),
                        "--energy and --distance");
    }

    void slabsOfAnyThicknessGiveTheSameVolume() {
        const Path demo = reconstruct::demoScanPath;
        for (const Settings& more :
             {Settings{"remove-stripes=true"}, {"method=fourier"}, {"paganin=true", "delta-beta=20"}}) {
            const Settings settings = more + Settings{"center=auto", "binning=2"};
            const auto [whole, plan] = reconstructOn(engine(), demo, settings);
            VERIFY_NEAR(plan.centre, reconstruct::demoCentre, 0.1);
            const auto grain = reconstruct::demoGrains().front();
            VERIFY_NEAR(whole.at(whole.grid.indexOf(glm::ivec3(grain.centre / 2.0) + glm::ivec3(48, 48, 0))), 2 * 0.013,
                        0.002);
            const double budget = onGpu() ? 12e6 : 7e6;
            QCOMPARE_LT(reconstruct::streamingOf(engine().stages().backend(), plan, budget).slicesInSlab, 24);
            QCOMPARE_LT(differenceOf(reconstructOn(engine(), demo, settings, Shown::Volume, budget).volume, whole),
                        plan.phaseHalo() > 0 ? 3e-4 : 1e-5);
            if (onGpu()) {
                Engine cpu(false);
                QCOMPARE_LT(differenceOf(whole, reconstructOn(cpu, demo, settings).volume), 1e-4);
            }
        }
    }
};

const bool registered = registerSuite<TomographyTest>("tomography");

} // namespace
} // namespace voxloom::test::tomography_suite

#include "TomographyTest.moc"

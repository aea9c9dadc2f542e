// AmpTools' cfg language.
#include "io/amplitude/cfg_file.hpp"
#include "io/amplitude/cfg_lines.hpp"
#include "io/amplitude/integrals_file.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/text/text.hpp"
#include "tests/support.hpp"

namespace granary::test {
namespace {

using namespace io::amptools;
using testing::AllOf;

class Cfg : public testing::Test {
 protected:
  Cfg() {
    auto file = io::hdf5::Node::create(folder.path("events.h5"), "events.h5");
    file.store("p4", std::vector<double>(32), {2, 4, 4});
    file.add_group("three").store("p4", std::vector<double>(12), {1, 3, 4});
    file.add_group("odd").store("p4", std::vector<double>(12), {4, 3});
    file.close();
  }

  /// With `|` between its lines.
  [[nodiscard]] std::string expanded(std::string const& text) const {
    std::string all;
    for (auto const& line : read_cfg_lines(folder.with(text, "main.cfg")).lines) {
      all += (all.empty() ? "" : "|") + line.keyword;
      for (auto const& word : line.words) all += ' ' + word;
    }
    return all;
  }

  /// The first lines are followed by a model that needs no more.
  [[nodiscard]] Config read(std::string const& first) const {
    return read_cfg(folder.with(first + '\n' + model, "main.cfg"));
  }

  TemporaryFolder folder;
  std::string model =
      "reaction r beam p a b\nsum r s\namplitude r::s::one Uniform\namplitude r::s::two BreitWigner [m] 0.1 3 4\n"
      "parameter m 1 bounded 0 2\ndata r HDF5DataReader events.h5\naccmc r ROOTDataReader events.root\n"
      "genmc r HDF5DataReader ./events.h5\n";
};

TEST_F(Cfg, ExpandsAsAmpToolsDoes) {
  EXPECT_EQ(expanded("x A [A] A.root B\ndefine A 1 2\ndefine A 3\ndefine B\nA A"), "x 1 2 [A] A.root|A 1 2");
  EXPECT_EQ(expanded("define A B A\ndefine B c\nx A"), "x c A");
  EXPECT_EQ(expanded("x r::L M\nloop L a b\nloop M V\ndefine V 1 2\ny L"), "x r a 1|x r b 2|y L");
  EXPECT_EQ(expanded("loop L M c\nloop M a b\nx L 0"), "x a 0|x b 0|x c 0");
  std::filesystem::create_directory(folder.path("parts"));
  std::ignore = folder.with("define A 1\ny 2", "parts/inner.cfg");
  std::ignore = folder.with("include inner.cfg\ninclude inner.cfg", "parts/outer.cfg");
  EXPECT_EQ(expanded("x A\ninclude parts/outer.cfg\nz"), "x 1|y 2|y 2|z");
  EXPECT_EQ(expanded("\xEF\xBB\xBF# note\r\n\r\n\tDefine A\xC2\xA0 1 \r\n  #x\r\nx\tA\r\n"), "x 1");
}

TEST_F(Cfg, EndlessExpansionsAreRefused) {
  EXPECT_THAT(refusal([&] { return expanded("include main.cfg"); }), HasSubstr("includes itself"));
  EXPECT_THAT(refusal([&] { return expanded("loop L L a\nx L 0"); }), HasSubstr("line 2: its loops are nested"));
  std::string defines = "x w0\ndefine w30\n";
  std::string loops = "x w0 0\n";
  for (int i = 0; i < 30; ++i) {
    auto const word = "w" + std::to_string(i);
    auto const next = " w" + std::to_string(i + 1);
    defines.append("define ").append(word).append(next).append(next) += '\n';
    loops.append("loop ").append(word).append(next).append(next) += '\n';
    std::ignore = folder.with(std::string("include").append(next).append("\ninclude").append(next), word);
  }
  std::ignore = folder.with("", "w30");
  for (auto const& text : {defines, loops})
    EXPECT_THAT(refusal([&] { return expanded(text); }), HasSubstr("line 1: the cfg grows beyond"));
  EXPECT_THAT(refusal([&] { return expanded("include w0"); }), HasSubstr("may include 1000 files"));
}

TEST_F(Cfg, ConstraintsAreTransitiveAndLaterLinesWin) {
  model += "parameter m 1.5 gaussian 1.4 0.1\nparameter unused 1\ninitialize r s one cartesian 7 0\n";
  Config const config = read(
      "initialize r::s::four polar 2 0 real\nconstrain r s three r s four\nconstrain r s one r s three\n"
      "amplitude r s three Uniform\namplitude r s four Uniform\nINITIALIZE r s two Polar 2 0.5 FIXED\n"
      "keyword parRange 3 3\nparRange m 1 2\ngpudevice r 1");
  auto const& parameters = config.model.parameters;
  ASSERT_EQ(parameters.size(), 5U);
  for (auto const& amplitude : config.model.reactions[0].amplitudes)
    EXPECT_EQ(amplitude.coefficient, amplitude.name == "two" ? 2 : 0);
  EXPECT_TRUE(parameters[0].value == 7 && !parameters[0].fixed && parameters[1].fixed);
  EXPECT_TRUE(parameters[2].fixed && parameters[3].fixed && parameters[3].value == 2 * std::sin(0.5));
  EXPECT_TRUE(parameters[4].value == 1.5 && std::isinf(parameters[4].upper));
  EXPECT_EQ(config.model.priors.at(0).parameter, 4);
  EXPECT_EQ(config.ranges.at(0).parameter, 4);
  EXPECT_THAT(config.warnings.at(0), HasSubstr("line 9: gpudevice is ignored"));
  EXPECT_EQ(config.name, "main");
  EXPECT_TRUE(config.sources[0][0] == config.sources[0][2] && config.sources[0][0] == config.sources[0][3]);
}

TEST_F(Cfg, ErrorsNameTheirLineAlsoThroughAnInclude) {
  std::vector<std::pair<std::string, std::string>> const cases{
      {"amplitud r s x Uniform", "'amplitud' is not a keyword"},
      {"parRange m 1 2", "a `keyword` line above"},
      {"datafile r x", "`data REACTION READER FILE`"},
      {"pdf r x y", "not supported"},
      {"neg2LnLikContrib Constraint 1", "no penalty class 'Constraint'"},
      {"neg2LnLikContrib Formula i*[m]", "must be real"},
      {"neg2LnLikContrib Formula mass(23)", "a penalty has no event"},
      {"amplitude r s x Formula mass(24)", "digits from 0 to 3"},
      {"amplitude r s x Formula mass(012)", "write particle 0 last"},
      {"amplitude r s x Formula m*x", "A parameter is written [m]"},
      {"amplitude r s x Formula [absent]", "no `parameter` line declares"},
      {"amplitude r s x Formula barrier([m], 1)", "argument 1 of barrier"},
      {"amplitude r s x Formula erf(i)", "take real numbers"},
      {"amplitude r s x Formula airy(1)", "there is no function airy"},
      {"amplitude r s x Formula 1 +", "but found the end"},
      {"amplitude r s x F 1\nformula F(a, b) = a*b", "its form is `F a b`"},
      {"formula Zlm(a) = a", "is a built-in class"},
      {"amplitude r s x Vec_ps_refl 1 1 0 1 1", "but the reaction has 4 particles"},
      {"amplitude r s x Vec_ps_refl 1 1 0 1 1 polAngle=0", "goes with either"},
      {"bkgnd r ROOTDataReaderBootstrap events.root 0", "a seed from 1"},
      {"bkgnd r ROOTDataReaderTEM events.root 0 1", "takes at least 9"},
      {"bkgnd r FSRootDataReader events.root nt 3", "no such tree"},
      {"fit a b", "has 2 arguments here, but takes 1"},
      {"sum r t # two", "a comment needs a line"},
      {"sum r \x1b[2J", "control character"},
      {"include absent.cfg", "no file absent.cfg"},
      {"loop L one", "at least 3"},
      {"reaction q 1 2 3 4 5 6 7 8", "at most 7"},
      {"reaction q a b", "no amplitude"},
      {"sum q s", "no `reaction` line declares 'q'"},
      {"amplitude r t x Uniform", "no `sum` line declares 'r::t'"},
      {"amplitude r s x Omega", "The classes are BreitWigner, ComplexCoeff, Flatte"},
      {"amplitude r s x BreitWigner 1 2 3", "`BreitWigner M G i j` and `BreitWigner M G L d1 d2`"},
      {"amplitude r s x BreitWigner 1,2 0.1 1 2", "argument 1 of BreitWigner is '1,2'"},
      {"amplitude r s x BreitWigner nan 0.1 1 2", "a number or a [parameter]"},
      {"amplitude r s x BreitWigner 1 0.1 0 2", "from 1 to 4"},
      {"amplitude r s x BreitWigner 1 0.1 5 2 3", "from 0 to 4"},
      {"amplitude r s x BreitWigner 1 0.1 1 2 34", "digits from 0 to 3"},
      {"amplitude r s x BreitWigner [M] 0.1 1 2", "no `parameter` line declares [M]"},
      {"amplitude r s x Zlm 1 2 1 1", "from -1 to 1"},
      {"amplitude r s x Zlm 1 1 0 1", "+1 or -1"},
      {"amplitude r s x Zlm 1 1 1 1 [m] 0.3", "but a number is wanted"},
      {"amplitude r s x Zlm 1 1 1 1 0 35", "at most 1"},
      {"amplitude r s x Zlm 1 1 1 1 0 0", "asks for a histogram"},
      {"amplitude r s x Zlm 1 1 1 1 0 0 flux.root h", "`granary-from-root flux.root`"},
      {"amplitude r s x Piecewise 1 2 2 23 a ReIm 1 2 3", "needs more"},
      {"amplitude r s x ComplexCoeff 1 2 Polar", "ReIm or MagPhi"},
      {"amplitude r s x Uniform 1", "too many"},
      {"parameter p 1.O", "found '1.O', but a finite number"},
      {"parameter p 3 bounded 1 2", "within the limits"},
      {"parameter p 3 bounded 1", "takes 5"},
      {"parameter p 3 gaussian 1 0", "above 0"},
      {"parameter p 3 free", "fixed, bounded or gaussian"},
      {"initialize r s x cartesian 1 0", "no `amplitude` line declares 'r::s::x'"},
      {"initialize r s one events 1 0", "cartesian or polar"},
      {"initialize r s one cartesian 1 1 fixed real", "since the coefficient is real"},
      {"constrain r s one r s two r", "three names"},
      {"scale r s one half", "a number or a [parameter]"},
      {"permute r s one 0 1 2 2", "each particle from 0 to 3 once"},
      {"normintfile r x.ni output", "input is wanted"},
      {"bkgnd r TextReader events.h5", "The readers are HDF5DataReader, ROOTDataReader"},
      {"bkgnd r ROOTDataReader side.root", "`granary-from-root side.root` makes it"},
      {"bkgnd r HDF5DataReader events.h5 three", "have 3 particles, but the reaction has 4"},
      {"bkgnd r HDF5DataReader events.h5 odd", "(events, particles, 4)"},
  };
  auto const place = folder.path("part.cfg") + ", line 2 (included from " + folder.path("main.cfg") + ", line 1): ";
  for (auto const& [line, message] : cases) {
    std::ignore = folder.with('\n' + line, "part.cfg");
    EXPECT_THAT(refusal([&] { return read("include part.cfg"); }), AllOf(HasSubstr(place), HasSubstr(message))) << line;
  }
  EXPECT_THAT(refusal([&] { return read("loop A 1 2\nloop B 1 2 3\nsum r A B"); }),
              HasSubstr("line 3: loops on one line"));
  EXPECT_THAT(refusal([&] { return read("data r HDF5DataReader other.h5"); }), HasSubstr("takes one `data` line"));
  EXPECT_THAT(refusal([&] { return read("keyword parRange 3 3\nparRange m 1 3"); }), HasSubstr("line 2: the range"));
}

TEST_F(Cfg, IntegralsComeBackExactlyAndOnlyForFixedShapes) {
  auto const reaction = read("").model.reactions[0];
  amplitude::Integrals const written{100, 55.5, {1.0 / 3, {2, 1e-20}, {2, -1e-20}, 4}, {5, {6, 1}, {6, -1}, 8}};
  auto const text = integrals_text(reaction, written);
  auto const found = read_integrals(folder.with(text, "r.ni"), reaction);
  EXPECT_TRUE(found.generated_events == 100 && found.accepted_weight == 55.5);
  EXPECT_TRUE(found.generated == written.generated && found.accepted == written.accepted);
  EXPECT_THAT(refusal([&] { return read("normintfile r r.ni input"); }), HasSubstr("line 5: this shape floats"));
  for (std::size_t length = 0; length + 2 < text.size(); ++length)
    EXPECT_THROW(read_integrals(folder.with(text.substr(0, length)), reaction), InputError) << length;
  EXPECT_THAT(refusal([&] { return read_integrals(folder.with(text + "7"), reaction); }),
              HasSubstr("line 9: found '7'"));
}

TEST_F(Cfg, DamageGivesAnErrorOrAModel) {
  auto const text = model + "initialize r s one polar 1 0 real\npermute r s two 1 0 2 3\nconstrain r s one r s two\n";
  auto const words = io::split(text, " \n");
  std::mt19937 engine(9);
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    model = text;
    model.replace(engine() % text.size(), engine() % 6, ' ' + std::string(words[engine() % words.size()]) + ' ');
    if (refusal([&] { return read(""); }).find("main.cfg") != std::string::npos) ++refused;
  }
  EXPECT_GT(refused, 200);
}

}  // namespace
}  // namespace granary::test

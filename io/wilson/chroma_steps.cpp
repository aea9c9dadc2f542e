#include "io/wilson/chroma_steps.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "io/results/output_file.hpp"
#include "io/text/text.hpp"
#include "io/wilson/field_file.hpp"

namespace granary::io {

using namespace wilson;

std::optional<std::string> existing_file(std::string const& input_path, Xml const& name) {
  std::error_code absent;
  for (auto const& path :
       {std::filesystem::path(name.text()), std::filesystem::path(input_path).parent_path() / name.text()})
    if (std::filesystem::is_regular_file(path, absent)) return path;
  return std::nullopt;
}

std::string required_file(std::string const& input_path, Xml const& name) {
  auto const path = existing_file(input_path, name);
  if (!path)
    name.fail(fmt::format("is '{}', but there is no such file in the working folder or beside the input",
                          excerpt(name.text(), 300)));
  return *path;
}

bool has_word(std::string const& keyword, std::string const& word) {
  return ('_' + keyword + '_').find('_' + word + '_') != std::string::npos;
}

void StepReader::read(ChromaStep& step, std::string const& name) {
  if (name == "MAKE_SOURCE") return read_source(step);
  if (name == "PROPAGATOR") return read_propagator(step);
  if (name == "SINK_SMEAR") return read_sink(step);
  if (name == "HADRON_SPECTRUM") return read_spectrum(step);
  if (name == "LINK_SMEAR") return read_link_step(step);
  if (name == "QIO_WRITE_NAMED_OBJECT") return read_write_step(step, false);
  if (name == "QIO_WRITE_ERASE_NAMED_OBJECT") return read_write_step(step, true);
  if (name == "QIO_READ_NAMED_OBJECT") return read_read_step(step);
  Xml const& element = *step.element;
  if (auto const objects = element.find("NamedObject"); objects && has_word(name, "ERASE"))
    for (Xml const& object : objects->all("object_id")) objects_.erase(object.text());
  if (!name.starts_with("ERASE_") && name != "SET_RNG" && name != "LIST_NAMED_OBJECT")
    element["Name"].unsupported(fmt::format("is {}, which granary does not do", excerpt(name)));
  element.dismiss();
  step.work = IdleStep();
}

Xml StepReader::objects_of(ChromaStep& step) {
  Xml objects = (*step.element)["NamedObject"];
  findings_.attempt([&] { step.links = objects_.gauge_field(objects); });
  return objects;
}

StepNumber StepReader::build_on(ChromaStep& step, Xml const& object, Quark::Stage stage, Xml const& made) const {
  StepNumber const maker = objects_.maker_of(object, stage);
  step.quark = input_.steps[maker].quark;
  step.quark.name = made.text();
  return maker;
}

void StepReader::read_source(ChromaStep& step) {
  Xml const parameters = (*step.element)["Param"];
  step.quark.name = objects_of(step)["source_id"].text();
  bool const shell = parameters["Source"]["SourceType"].one_of({"POINT_SOURCE", "SHELL_SOURCE"}) == 1;
  Source source = read_source_place(parameters["Source"], input_.extents);
  source.smearing = read_smearing(parameters["Source"], shell, step.links, findings_);
  step.quark.note_source(parameters, input_.extents);
  step.work = SourceStep{source};
}

void StepReader::read_propagator(ChromaStep& step) {
  Xml const objects = objects_of(step);
  Xml const parameters = (*step.element)["Param"];
  Task task;
  task.name = objects["prop_id"].text();
  task.links = step.links;
  read_action(parameters["FermionAction"], task, findings_);
  findings_.attempt([&] { task.inverter = read_inverter(parameters["InvertParam"], task.action, findings_); });
  if (auto const spin_type = parameters.find("quarkSpinType")) spin_type->one_of({"FULL"});
  if (!findings_.unsupported.empty()) return;
  StepNumber const source = build_on(step, objects["source_id"], Quark::source, objects["prop_id"]);
  auto const* const described = std::get_if<SourceStep>(&input_.steps[source].work);
  task.source = described != nullptr ? described->source : step.quark.origin;
  step.quark.note_propagator(parameters);
  step.work = PropagatorStep{source, task};
}

void StepReader::read_sink(ChromaStep& step) {
  Xml const objects = objects_of(step);
  Xml const parameters = (*step.element)["Param"];
  bool const shell = parameters["Sink"]["SinkType"].one_of({"POINT_SINK", "SHELL_SINK"}) == 1;
  Smearing const smearing = read_smearing(parameters["Sink"], shell, step.links, findings_);
  if (!findings_.unsupported.empty()) return;
  step.work = SinkStep{build_on(step, objects["prop_id"], Quark::propagator, objects["smeared_prop_id"]), smearing};
  step.quark.note_sink(parameters);
}

void StepReader::read_link_step(ChromaStep& step) {
  Xml const made = objects_of(step)["linksmear_id"];
  LinkRecipe smeared = step.links;
  Xml const parameters = (*step.element)["Param"];
  read_link_smearing(parameters.find("LinkSmearing").value_or(parameters), smeared);
  if (!findings_.unsupported.empty()) return;
  objects_.note_gauge_field(made.text(), smeared);
  step.work = LinkStep{smeared};
}

int StepReader::propagator_precision(Xml const& objects) {
  return objects["object_type"].one_of({"LATTICEPROPAGATOR", "LATTICEPROPAGATORD", "LATTICEPROPAGATORF"}) == 2 ? 4 : 8;
}

void StepReader::read_write_step(ChromaStep& step, bool erases) {
  Xml const objects = (*step.element)["NamedObject"];
  Xml const file = (*step.element)["File"];
  int const real_bytes = propagator_precision(objects);
  if (file["file_name"].text().empty()) file["file_name"].fail("is empty, but a path is wanted");
  step.work = WriteStep{objects_.maker_of(objects["object_id"], std::nullopt), file["file_name"].text(), real_bytes};
  if (auto const parts = file.find("file_volfmt"); parts && parts->one_of({"SINGLEFILE", "MULTIFILE", "PARTFILE"}) > 0)
    findings_.warn(*parts, fmt::format("{} is written as a SINGLEFILE, which QIO reads on any number of ranks",
                                       excerpt(file["file_name"].text(), 300)));
  if (erases) objects_.erase(objects["object_id"].text());
}

void StepReader::read_read_step(ChromaStep& step) {
  Xml const objects = (*step.element)["NamedObject"];
  Xml const name = (*step.element)["File"]["file_name"];
  propagator_precision(objects);  // the file tells its own
  ReadStep read{name.text()};
  for (StepNumber k = 0; k < input_.steps.size(); ++k)
    if (auto const* write = std::get_if<WriteStep>(&input_.steps[k].work); write && same_file(write->path, read.path)) {
      read.writer = k;
      step.quark = input_.steps[write->object].quark;
    }
  if (!read.writer) {
    if (objects_.is_unwritten(read.path))
      throw UnmadeObject(name.place() + ": <file_name> is that of a step that granary does not do");
    read.path = required_file(path_, name);
    std::string const record = read_propagator_header(read.path, input_.extents).record;
    step.quark = Quark::from_record(Xml::parse(record, read.path + ", record scidac-record-xml"), input_.extents);
  }
  step.quark.name = objects["object_id"].text();
  step.work = read;
}

void StepReader::read_spectrum(ChromaStep& step) {
  Xml const parameters = (*step.element)["Param"];
  Xml const pairs = objects_of(step)["sink_pairs"];
  auto const asks = [&](char const* flag) { return parameters.find(flag) && parameters[flag].truth(); };
  SpectrumRequest const request{parameters["MesonP"].truth(), asks("BaryonP"), asks("CurrentP"), asks("time_rev")};
  constexpr Index largest_momentum_square = 100;
  SpectrumStep spectrum{{},
                        static_cast<int>(parameters["mom2_max"].integer(0, largest_momentum_square)),
                        parameters["avg_equiv_mom"].truth()};
  if (!request.mesons && !request.baryons && !request.currents)
    findings_.warn(parameters["MesonP"],
                   "<MesonP>, <BaryonP> and <CurrentP> are false, so this spectrum has no hadrons");
  for (Xml const& pair : pairs.all("elem")) {
    try {
      spectrum.sink_pairs.emplace_back(sink_pair(pair, request));
    } catch (Unsupported const& error) {
      pair.dismiss();
      spectrum.sink_pairs.emplace_back();
      input_.omissions.push_back(std::string(error.what()) + ". This pair's hadrons are missing.");
    }
  }
  if (spectrum.sink_pairs.empty()) pairs.fail("has no <elem>, but at least one pair of sinks is wanted");
  step.work = spectrum;
}

SinkPair StepReader::sink_pair(Xml const& element, SpectrumRequest const& request) {
  SinkPair pair{objects_.maker_of(element["first_id"], Quark::sink),
                objects_.maker_of(element["second_id"], Quark::sink), request};
  Quark const& one = input_.steps[pair.first].quark;
  Quark const& other = input_.steps[pair.second].quark;
  int const decay = one.origin.decay;
  if (other.origin.decay != decay || other.origin.position[decay] != one.origin.position[decay])
    element.fail("joins propagators whose sources differ in <j_decay> or lie on different slices");
  if (one.source_shape() != other.source_shape() || one.sink_shape() != other.sink_shape())
    element.fail("joins a point with a shell, but both sources must be of one type, and both sinks");
  if (request.baryons && (one.boundary[decay] < 0) != (other.boundary[decay] < 0))
    element.fail("joins propagators whose boundaries in time differ, which gives baryons no definite sign");
  if (Xml const source = (*one.parameters[Quark::source])["Source"]; !source.find("j_decay"))
    findings_.warn(source, "<Source> has no <j_decay>, so its hadrons are taken along t");
  if (one.origin.position != other.origin.position)
    findings_.warn(element,
                   "the sources of this pair lie at different sites, so its hadrons depend on the gauge. The phases "
                   "of their momenta start from the first.");
  pair.request.currents = request.currents && one.sink_shape() == "Point";
  pair.request.antiperiodic = one.boundary[decay] < 0;
  pair.request.time_reversal = request.baryons && request.time_reversal && one.boundary[decay] != 0;
  if (request.baryons && request.time_reversal && !pair.request.time_reversal)
    findings_.warn(element,
                   "as in Chroma, <time_rev> is ignored, since the action has no <boundary> of 1 or -1 in time");
  return pair;
}

}  // namespace granary::io

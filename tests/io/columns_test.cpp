#include <granary/io.hpp>

#include "tests/support.hpp"

namespace granary::test {
namespace {

using Table = std::vector<std::vector<double>>;

Table read(std::string const& text, io::ColumnOptions const& options = {}) {
  return io::read_columns(TemporaryFolder().with(text), options).values;
}

std::string complaint(std::string const& text, io::ColumnOptions const& options = {}) {
  return refusal([&] { read(text, options); });
}

Table const clean{{1, 2.5, 3}, {-0.25, 1e3, 7}};

TEST(Columns, FilesAsPeopleSaveThemReadLikeACleanOne) {
  for (char const* text : {
           "1 -0.25\n2.5 1e3\n3 7\n",
           "1,-0.25\n2.5,1000\n3,7",
           "1, -0.25\n2.5, 1000\n3, 7\n",
           "1\t-0.25\t\n2.5\t1000\t\n3\t7\t\n",
           "1\t\t-0.25\n  2.5 \t 1000\n3\t7\n",
           "1;-0,25\n2,5;1,0E3\n3;7\n",
           "1;-0,25\n2,5;1.000\n3;7\n",
           "1;-0.25\n2.5;1000\n3;7\n",
           "1\t-0,25\n2,5\t1000\n3\t7\n",
           "1 -0,25\n2,5 1000\n3 7\n",
           "\"1\",\"-0,25\"\n\"2,5\",\"1000\"\n\"3\",\"7\"\n",
           "1,-0.25\n2.5,\"1,000.0\"\n3,7\n",
           "\357\273\2771,-0.25\r\n2.5,1000\r\n3,7\r\n",
           "1,-0.25\r2.5,1000\r3,7\r",
           "Run 7, 12 May\n\nx,y\ns,V\n1,-0.25\n,\n2.5,1000\n\n3,7\n,,\n",
           "sep=;\nMessung \xE4;;\nx;y;note\n1;-0,25;\"a;b\"\n2,5;1000;\n3;7;ok\n",
           "2024 run of May\n# 5 6\n1 -0.25 # first\n% pause\n+2.5 1.0D3\n3. 7\n",
           "1 \342\210\2220.25\n2.5 1000\xC2\xA0\n3 7\n",
       })
    EXPECT_EQ(read(text), clean) << text;
}

TEST(Columns, AreChosenByNumberOrName) {
  EXPECT_EQ(read("9 9 9\n-0.25 0 1\n1000 0 2.5\n7 0 3\n", {{"3", "1"}, 1}), clean);
  for (char const* header : {"Volts,id,time (s)", "\"volts\",id,\"Time (s)\"", "Title\n# VOLTS, id, time (s)"})
    EXPECT_EQ(read(std::string(header) + "\n-0.25,a,1\n1000,b,2.5\n7,c,3\n", {{"time (s)", "volts"}}), clean) << header;
  EXPECT_THAT(complaint("x,y\n1,2\n", {{"x", "z"}}), HasSubstr("no header line names all of the columns x, z"));
  EXPECT_THAT(complaint("x y\n1 5 2\n", {{"x", "y"}}), HasSubstr("3 columns, but the header names 2"));
  EXPECT_THAT(complaint("1 2\n", {{"0", "1"}}), HasSubstr("count from 1"));
}

TEST(Columns, NoRowIsDroppedInSilence) {
  EXPECT_THAT(complaint("1,2\n2,n/a\n3,4\n"), HasSubstr("line 2: column 2 holds 'n/a'"));
  EXPECT_THAT(complaint("1,2\n2,\n3,4\n"), HasSubstr("line 2: column 2 is empty"));
  EXPECT_THAT(complaint("1 NaN\n2 3\n"), HasSubstr("line 1: column 2 holds 'NaN'"));
  EXPECT_THAT(complaint("1,1e999\n2,3\n"), HasSubstr("line 1"));
  EXPECT_THAT(complaint("x,y\n1,2.O\n2,3\n3,4\n"), HasSubstr("line 2"));
  EXPECT_THAT(complaint("x y\nl.0 2\n2 3\n3 4\n"), HasSubstr("line 2"));
  EXPECT_THAT(complaint("1 2 9\n2 9\n3 4 9\n"), HasSubstr("line 2: there are 2 columns"));
  EXPECT_THAT(complaint("1,2\n2,3\nTotal,5\n"), HasSubstr("line 3"));
  EXPECT_THAT(complaint(""), HasSubstr("no row"));
  EXPECT_THAT(complaint(std::string("1\0,\0", 4)), HasSubstr("UTF-16"));
}

TEST(Columns, DoubtfulMarksAreNotGuessed) {
  EXPECT_THAT(complaint("1\t1,234\n2\t17\n"), HasSubstr("'1,234' may have a decimal mark"));
  EXPECT_THAT(complaint("1;1.234\n2;17\n"), HasSubstr("--decimal"));
  EXPECT_EQ(read("1\t1,234\n", {.decimal = '.'}), (Table{{1}, {1234}}));
  EXPECT_EQ(read("1\t1,234\n", {.decimal = ','}), (Table{{1}, {1.234}}));
  EXPECT_THAT(complaint("1,5;2\n2.5;3\n"), HasSubstr("has a decimal point"));
  EXPECT_THAT(complaint("x,y\n1,5,2,25\n2,5,3,75\n"), HasSubstr("both separators and decimal marks"));
}

}  // namespace
}  // namespace granary::test

#include <utility>

#include "common/settings.h"
#include "tests/support/files.h"

namespace railyard::testing {
namespace {

using ::testing::ElementsAre;
using Origin = Settings::Origin;

class SettingsTest : public ::testing::Test {
 protected:
  SettingsTest() {
    m_settings.Declare({"CC_MODE", "1", "congestion control"});
    m_settings.Declare({"HAS_WIN", "1", "flag"});
    m_settings.Declare({"RP_TIMER", "900", "us"});
    m_settings.Declare({"KMIN_MAP", "0", "pairs"});
    m_settings.Declare({"FCT_FILE", "", "path"});
  }

  void ReadConf(std::string text) {
    TextReader reader("a.conf", std::move(text));
    m_settings.ReadConf(reader, m_log);
  }

  const std::vector<std::string>& WarningsAtEnd() {
    m_settings.WarnOfUnused(m_log);
    return m_log.Warnings();
  }

  Settings m_settings;
  Log m_log;
};

TEST_F(SettingsTest, DefaultsHoldForAnEmptyConf) {
  ReadConf("# nothing\n");
  EXPECT_EQ(m_settings.Choice("CC_MODE", {"0", "1"}), 1U);
  EXPECT_TRUE(m_settings.Flag("HAS_WIN"));
  EXPECT_EQ(m_settings.Duration("RP_TIMER", kMicrosecond), 900 * kMicrosecond);
  EXPECT_EQ(m_settings.Text("FCT_FILE"), "");
  EXPECT_THAT(WarningsAtEnd(), ElementsAre());
}

TEST_F(SettingsTest, TheStrongerOriginWinsInEitherOrder) {
  const std::vector origins{Origin::Preset, Origin::File, Origin::Environment, Origin::CommandLine};
  for (std::size_t first = 0; first < origins.size(); ++first) {
    for (std::size_t second = 0; second < origins.size(); ++second) {
      Settings settings = m_settings;
      settings.Set("CC_MODE", "10", origins[first]);
      settings.Set("CC_MODE", "20", origins[second]);
      EXPECT_EQ(settings.Count("CC_MODE"), first > second ? 10U : 20U);
      EXPECT_EQ(settings.OriginOf("CC_MODE"), origins[std::max(first, second)]);
      EXPECT_EQ(settings.GivenByUser("CC_MODE"), first + second > 0);
    }
  }
}

TEST_F(SettingsTest, DeclaringAgainChangesOnlyTheDefault) {
  ReadConf("CC_MODE 3");
  m_settings.Declare({"CC_MODE", "7", "new help"});
  m_settings.Declare({"RP_TIMER", "55", "us"});
  EXPECT_EQ(m_settings.Count("CC_MODE"), 3U);
  EXPECT_EQ(m_settings.Count("RP_TIMER"), 55U);
  ASSERT_EQ(m_settings.DeclaredKeys().size(), 5U);
  EXPECT_EQ(m_settings.DeclaredKeys()[0].help, "new help");
}

TEST_F(SettingsTest, AConfMaySpellAnAssignmentManyWays) {
  const Settings fresh = m_settings;
  for (const char* text :
       {"CC_MODE 3", "cc_mode\t3 ", "CC_MODE=3", "CC_MODE = 3", "CC_MODE= 3", "CC_MODE =3",
        "CC_MODE: 3", "CC_MODE:3", "CC_MODE : 3", "CC_MODE\n3", "CC_MODE 3 # HPCC",
        "CC_MODE 3 {1: DCQCN, 3: HPCC}", "CC_MODE 1\nCC_MODE 3", "HAS_WIN 1 CC_MODE 3"}) {
    SCOPED_TRACE(text);
    m_settings = fresh;
    ReadConf(text);
    EXPECT_NO_THROW(EXPECT_EQ(m_settings.Count("CC_MODE"), 3U));
  }
  EXPECT_THAT(m_log.Warnings(),
              ElementsAre("a.conf:2: CC_MODE is also set on line 1; the last one counts"));
}

TEST_F(SettingsTest, AValueMayGoOnInTheNextLines) {
  ReadConf("KMIN_MAP 2\n  25 100\n  50 200 CC_MODE 3\n");
  const auto all = [](Fields& value) {
    while (!value.AtEnd()) value.Count("a number");
    return value.Words();
  };
  EXPECT_THAT(m_settings.Read("KMIN_MAP", all), ElementsAre("2", "25", "100", "50", "200"));
  EXPECT_EQ(m_settings.Count("CC_MODE"), 3U);
}

TEST_F(SettingsTest, ANoteMayMentionAnotherKey) {
  ReadConf("HAS_WIN 0 only with CC_MODE 3");
  EXPECT_FALSE(m_settings.Flag("HAS_WIN"));
  EXPECT_EQ(m_settings.Count("CC_MODE"), 1U);
}

TEST_F(SettingsTest, ABadValueIsReportedWhereItWasGiven) {
  ReadConf("\nCC_MODE fast\nHAS_WIN\nRP_TIMER 1 000\n");
  m_settings.Assign("KMIN_MAP=0 note");
  EXPECT_THAT([&] { m_settings.Count("CC_MODE"); }, Rejects("a.conf:2: CC_MODE is 'fast'"));
  EXPECT_THAT([&] { m_settings.Flag("HAS_WIN"); }, Rejects("a.conf:3: HAS_WIN is missing"));
  EXPECT_THAT([&] { m_settings.Count("RP_TIMER"); }, Rejects("a.conf:4: unexpected '000'"));
  EXPECT_THAT([&] { m_settings.Count("KMIN_MAP"); }, Rejects("--set: unexpected 'note'"));
}

TEST_F(SettingsTest, AnUnknownKeyInAConfIsNamedOnce) {
  ReadConf("HAS_WIN 1\nCC_MOD 3\nCC_MOD 4\n");
  EXPECT_THAT(m_log.Warnings(),
              ElementsAre("a.conf:2: unknown key 'CC_MOD' (did you mean CC_MODE?) is ignored"));
}

TEST_F(SettingsTest, AFileWithNoKnownKeyIsNotAConf) {
  EXPECT_THAT([&] { ReadConf("108 8 4 72 576 H100\n32 33\n"); },
              Rejects("a.conf:1: unknown key '108', expected lines such as"));
}

TEST_F(SettingsTest, Assignments) {
  m_settings.Assign("fct_file=my runs/a=b.txt");
  EXPECT_EQ(m_settings.Text("FCT_FILE"), "my runs/a=b.txt");
  EXPECT_THAT([&] { m_settings.Assign("CC_MODE"); }, Rejects("expected KEY=VALUE"));
  EXPECT_THAT([&] { m_settings.Assign("CC_MOD=3"); }, Rejects("--set: unknown key 'CC_MOD' (did"));
}

TEST_F(SettingsTest, TextFromAConfLeavesOutANote) {
  ReadConf("FCT_FILE mix/fct.txt {output file}");
  EXPECT_EQ(m_settings.Text("FCT_FILE"), "mix/fct.txt");
}

TEST_F(SettingsTest, KeysThatTheUserGaveAndNothingReadAreNamedTogether) {
  ReadConf("RP_TIMER 1\nCC_MODE 3\n");
  m_settings.Assign("FCT_FILE=a");
  m_settings.Set("HAS_WIN", "0", Origin::Preset);
  m_settings.Count("CC_MODE");
  EXPECT_THAT(WarningsAtEnd(), ElementsAre("no effect on this run: FCT_FILE, RP_TIMER"));
}

TEST_F(SettingsTest, EffectiveHoldsTheKeysThatWereRead) {
  ReadConf("RP_TIMER 5 ms\nHAS_WIN 0\n");
  m_settings.Count("CC_MODE");
  m_settings.Duration("RP_TIMER", 1);
  EXPECT_THAT(m_settings.Effective(),
              ElementsAre(::testing::Pair("CC_MODE", "1"), ::testing::Pair("RP_TIMER", "5 ms")));
}

TEST_F(SettingsTest, EffectiveLeavesOutNotes) {
  ReadConf("CC_MODE 3 for HPCC\nFCT_FILE fct.txt {output file}");
  m_settings.Count("CC_MODE");
  m_settings.Text("FCT_FILE");
  EXPECT_THAT(m_settings.Effective(),
              ElementsAre(::testing::Pair("CC_MODE", "3"), ::testing::Pair("FCT_FILE", "fct.txt")));
}

TEST_F(SettingsTest, AForcedValueOverrulesAConfAloudButNotTheCommandLine) {
  ReadConf("HAS_WIN 0\nCC_MODE 3\n");
  m_settings.Assign("RP_TIMER=5");
  m_settings.Force("HAS_WIN", "1");
  m_settings.Force("CC_MODE", "3");
  m_settings.Force("RP_TIMER", "7");
  m_settings.Force("KMIN_MAP", "9");
  EXPECT_TRUE(m_settings.Flag("HAS_WIN"));
  EXPECT_EQ(m_settings.Count("CC_MODE"), 3U);
  EXPECT_EQ(m_settings.Count("RP_TIMER"), 5U);
  EXPECT_EQ(m_settings.Count("KMIN_MAP"), 9U);
  EXPECT_THAT(WarningsAtEnd(), ElementsAre("no effect on this run: HAS_WIN"));
}

/// Reads a conf knowing only the keys of SimAI's own, and counts the keys set or warned of.
std::size_t KeysIn(const std::filesystem::path& conf) {
  Settings settings;
  TextReader stock(ReferencePath("simai/configs/SimAI.conf"));
  while (auto line = stock.NextLine()) settings.Declare({line->Word("key")});
  Log log;
  TextReader reader(conf);
  settings.ReadConf(reader, log);
  std::size_t keys = log.Warnings().size();
  for (const Settings::Key& key : settings.DeclaredKeys()) {
    if (settings.GivenByUser(key.name) && !settings.Text(key.name).empty()) ++keys;
  }
  return keys;
}

TEST(PublishedConfs, EveryKeyIsSetOrWarnedOf) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  const std::map<std::string, std::size_t> keyCounts{
      {"simai/configs/SimAI.conf", 52},
      {"hpcc/config.txt", 47},
      {"hpcc/cases/dcqcn.conf", 47},
      {"hpcc/cases/dctcp.conf", 47},
      {"hpcc/cases/hpcc.conf", 47},
      {"hpcc/cases/pint.conf", 47},
      {"hpcc/cases/timely.conf", 47},
      {"wild/configs/astra_qcn_off_extra_keys.txt", 52},
      {"wild/configs/astra_spray_keys.txt", 59},
      {"wild/configs/hpcc_m3_dcqcn_10g.txt", 56},
      {"wild/configs/simai_dctcp_huge_buffer.conf", 52},
      {"wild/configs/simai_hpn1024_comment.conf", 43},
      {"wild/configs/simai_kmin_above_kmax.conf", 52},
      {"wild/configs/simai_no_window_10tbps.conf", 52},
  };
  for (const auto& [conf, keys] : keyCounts) EXPECT_EQ(KeysIn(ReferencePath(conf)), keys) << conf;
}

}  // namespace
}  // namespace railyard::testing

#include "storage/freezable_disk.hpp"

#include <gtest/gtest.h>

#include "base/random.hpp"

namespace waybill::storage {
namespace {

class Freezing : public testing::Test {
 protected:
  using Contents = std::map<std::string, std::string>;

  ~Freezing() override { std::filesystem::remove_all(folder_); }

  std::shared_ptr<Disk> make_folder() const {
    std::filesystem::create_directory(folder_);
    return open_disk(folder_).value();
  }

  void write(const std::string& name, uint64_t offset, Bytes bytes) {
    ASSERT_TRUE(disk_.open(name, Disk::Mode::write).value()->write(offset, bytes));
  }

  std::shared_ptr<FrozenFiles> freeze() {
    return disk_.freeze([](const std::string& name) { return name != "spill"; }).value();
  }

  static Contents read_all(FrozenFiles& frozen) {
    Contents all;
    const auto files = frozen.list().value();
    for (const Disk::Listed& file : files) {
      EXPECT_TRUE(frozen.read(file, 0, all[file.name].assign(file.size, '?')));
    }
    return all;
  }

  const std::filesystem::path folder_ = std::filesystem::temp_directory_path() / random_uuid();
  FreezableDisk disk_{make_folder()};
  const std::string records_ = std::string(100, 'r');
};

TEST_F(Freezing, LaterRecordsDoNotShowWhereThereWasFiller) {
  write("segment", 0, records_ + "stale");
  write("manifest", 0, "first");
  write("spill", 0, records_);
  const auto frozen = freeze();
  write("segment", 100, "newer records");
  write("manifest", 0, "later");
  write("next", 0, records_);
  EXPECT_EQ(read_all(*frozen),
            (Contents{{"manifest", "first"}, {"segment", records_ + std::string(5, '\0')}}));
}

TEST_F(Freezing, AFileIsNeitherLostNorReusedUntilEveryBackupHasReadIt) {
  write("deleted", 0, records_);
  write("spare", 0, records_);
  const std::array frozen{freeze(), freeze()};
  EXPECT_FALSE(disk_.keeps_deleted_files());
  ASSERT_TRUE(disk_.remove("deleted"));
  ASSERT_TRUE(disk_.rename("spare", "fresh"));
  write("fresh", 0, "other");
  for (const auto& one : frozen) {
    EXPECT_TRUE(disk_.keeps_deleted_files());
    EXPECT_EQ(read_all(*one), (Contents{{"deleted", records_}, {"spare", records_}}));
  }
  EXPECT_FALSE(disk_.keeps_deleted_files());
  EXPECT_EQ(disk_.list().value().size(), 1U);
}

TEST_F(Freezing, AFileThatHasBeenReadIsReusedAsEver) {
  write("spare", 0, records_);
  const auto frozen = freeze();
  read_all(*frozen);
  ASSERT_TRUE(disk_.rename("spare", "fresh"));
  EXPECT_EQ(std::filesystem::file_size(folder_ / "fresh"), records_.size());
}

}  // namespace
}  // namespace waybill::storage

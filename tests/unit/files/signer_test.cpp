// The examples in Amazon's documentation of Signature Version 4 for S3.
#include "files/signer.hpp"

#include <gtest/gtest.h>

#include "files/sha256.hpp"

namespace waybill::files {
namespace {

constexpr Time now = std::chrono::sys_days(2013y / 5 / 24);

Signer example_signer() {
  return {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "us-east-1"};
}

std::string signature_of(Signer::Request request, Bytes body = {}) {
  request.headers["host"] = "examplebucket.s3.amazonaws.com";
  example_signer().sign(request, Sha256::of(body), now);
  const std::string& proof = request.headers["authorization"];
  return proof.substr(proof.rfind('=') + 1);
}

TEST(Signer, SignsTheGetOfARange) {
  EXPECT_EQ(signature_of({"GET", "/test.txt", {}, {{"range", "bytes=0-9"}}}),
            "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
}

TEST(Signer, SignsAPutWithItsBody) {
  const Signer::Fields headers{{"date", "Fri, 24 May 2013 00:00:00 GMT"},
                               {"x-amz-storage-class", "REDUCED_REDUNDANCY"}};
  EXPECT_EQ(signature_of({"PUT", "/test$file.text", {}, headers}, "Welcome to Amazon S3."),
            "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd");
}

TEST(Signer, SignsQueries) {
  EXPECT_EQ(signature_of({"GET", "/", {{"lifecycle", ""}}}),
            "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
  EXPECT_EQ(signature_of({"GET", "/", {{"prefix", "J"}, {"max-keys", "2"}}}),
            "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

TEST(Signer, PresignsAGet) {
  Signer::Request request{"GET", "/test.txt", {}, {{"host", "examplebucket.s3.amazonaws.com"}}};
  example_signer().presign(request, 24h, now);
  EXPECT_EQ(request.target(),
            "/test.txt?X-Amz-Algorithm=AWS4-HMAC-SHA256"
            "&X-Amz-Credential=AKIAIOSFODNN7EXAMPLE%2F20130524%2Fus-east-1%2Fs3%2Faws4_request"
            "&X-Amz-Date=20130524T000000Z&X-Amz-Expires=86400"
            "&X-Amz-Signature=aeeed9bbccd4d02ee5c0109b86d86835f995330da4c265957d157751f604d404"
            "&X-Amz-SignedHeaders=host");
}

}  // namespace
}  // namespace waybill::files

// The files in the buckets. A bucket itself is edited among the definitions.
import { type Area, route } from "../../lib/area";
import { BucketPage } from "./bucket_page";
import { BucketsPage, t } from "./buckets";

export const files: Area = {
  routes: [
    route("/files", "administrator", BucketsPage),
    route("/files/:bucket", "administrator", BucketPage),
  ],
  navigation: [
    {
      section: "bus",
      order: 75,
      label: () => t.files,
      icon: "file",
      path: "/files",
      needs: "administrator",
    },
  ],
};

// The page for import and export, and the export itself.
import { useState } from "preact/hooks";
import { exactly } from "../../../editor";
import { toYaml } from "../../../editor/yaml";
import { request } from "../../../lib/api";
import { download } from "../../../lib/download";
import { useAction } from "../../../lib/hooks";
import { Button, Card, CheckField, Form, Page, SelectField } from "../../../ui";
import { shared } from "../words";
import { Import } from "./import";
import { escapeVariables } from "./outside";
import { definitionsUrl, Scope } from "./scope";
import { t } from "./words";

function Export() {
  const [format, setFormat] = useState("yaml");
  const [vhost, setVhost] = useState("");
  const [secrets, setSecrets] = useState(false);
  const save = useAction(async () => {
    const query = { secrets, native: format === "yaml" };
    const answer = await request("GET", `api${definitionsUrl(vhost)}`, { query });
    const contents = query.native
      ? new Blob([toYaml(escapeVariables(exactly.parse(await answer.text())))])
      : await answer.blob();
    download(`definitions.${format}`, contents);
  });
  const options = [
    { value: "yaml", label: "YAML" },
    { value: "json", label: t.json },
  ];
  return (
    <Card title={t.export}>
      <Form onSubmit={save.run} error={save.error}>
        <div class="fields">
          <SelectField
            label={shared.format}
            options={options}
            value={format}
            onChange={setFormat}
          />
          <Scope value={vhost} onChange={setVhost} />
        </div>
        <CheckField label={t.secrets} hint={t.secretsHint} value={secrets} onChange={setSecrets} />
        <div>
          <Button submit icon="download" busy={save.busy}>
            {t.download}
          </Button>
        </div>
      </Form>
    </Card>
  );
}

export function Transfer() {
  return (
    <Page title={t.title} description={t.about}>
      <div class="editor stack">
        <Import />
        <Export />
      </div>
    </Page>
  );
}

# Tests a team's routes and connector on a hub of the job's own, shows what would change in
# production, and applies that at the press of a button. README.md lists the CI/CD variables.
stages: [test, diff, apply]

default:
  image: debian:12-slim
  before_script:
    - export DEBIAN_FRONTEND=noninteractive
    - apt-get update -qq
    - apt-get install -qq ca-certificates curl python3
    - curl -fsSL -o /tmp/waybill.deb "$WAYBILL_PACKAGE_URL"
    - apt-get install -qq /tmp/waybill.deb

test:
  stage: test
  variables:
    PORT_OFFSET: "0"
  script:
    # A project's variables outrank a job's, so production's are put aside here.
    - unset WAYBILL_TOKEN
    - export HUB=127.0.0.1:$((15672 + PORT_OFFSET)) SHOP_PASSWORD=only-for-this-job
    - export WAYBILL_URL=http://guest:guest@$HUB
    - waybill serve --dev --data "$(mktemp -d)" --config hub.toml --port-offset "$PORT_OFFSET" &
    - trap "kill $!; wait" EXIT
    - curl -fs --retry 20 --retry-delay 1 --retry-connrefused "http://$HUB/ready"
    - waybill apply bus.yaml
    - for sample in samples/*; do waybill route test "$(basename "${sample%%.*}")" "$sample"; done
    - python3 -m unittest check_pricing

# Even a dry run needs an administrator's token, so only the protected branch has these jobs.
.production:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

diff:
  extends: .production
  stage: diff
  script:
    - waybill apply bus.yaml --dry-run | tee changes.txt
  artifacts:
    paths: [changes.txt]

apply:
  extends: .production
  stage: apply
  when: manual
  environment: production
  resource_group: production
  script:
    # What was reviewed is what is applied: if production has changed since, run `diff` again.
    - waybill apply bus.yaml --dry-run | diff changes.txt -
    - waybill apply bus.yaml

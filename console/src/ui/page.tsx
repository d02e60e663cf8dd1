// The frame of a page, and the blocks that it is made of.
import "./page.css";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { classes } from "../lib/classes";
import { words } from "../lib/i18n";
import type { Tone } from "./badge";

const t = words({ breadcrumbs: ["Breadcrumbs", "Путь к странице"] });

export function useTitle(title: string): void {
  useLayoutEffect(() => {
    const before = document.title;
    document.title = `${title} · Waybill`;
    return () => void (document.title = before);
  }, [title]);
}

interface PageProps {
  title: string;
  /** The pages above this one. */
  crumbs?: { label: string; href: string }[];
  badge?: ComponentChildren;
  description?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, crumbs, badge, description, actions, children }: PageProps) {
  useTitle(title);
  return (
    <div class="page stack">
      <header class="page-header">
        {crumbs && (
          <nav class="crumbs" aria-label={t.breadcrumbs}>
            {crumbs.map((crumb) => (
              <a key={crumb.href} href={crumb.href}>
                {crumb.label}
              </a>
            ))}
          </nav>
        )}
        <div class="page-heading">
          <div class="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {description && <p class="muted">{description}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface CardProps {
  title?: ComponentChildren;
  description?: ComponentChildren;
  actions?: ComponentChildren;
  /** No padding, for a table or a list that reaches the edges. */
  flush?: boolean;
  class?: string;
  children?: ComponentChildren;
}

export function Card({ title, description, actions, flush, children, ...rest }: CardProps) {
  return (
    <section class={classes("card", rest.class)}>
      {(title || actions) && (
        <header class="card-header row spread">
          <div>
            {title && <h2>{title}</h2>}
            {description && <p class="muted small">{description}</p>}
          </div>
          {actions && <div class="row">{actions}</div>}
        </header>
      )}
      <div class={flush ? "card-flush" : "card-body stack"}>{children}</div>
    </section>
  );
}

type Fact = readonly [label: string, value: ComponentChildren];

/** Labels and their values. One whose value is null, undefined, false or "" is left out. */
export function Facts({ items }: { items: Fact[] }) {
  return (
    <dl class="facts">
      {items.map(([label, value]) =>
        value || value === 0 ? (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

export interface Figure {
  label: string;
  value: ComponentChildren;
  tone?: Tone;
  href?: string;
}

/** A row of large numbers. */
export function Figures({ items }: { items: Figure[] }) {
  return (
    <dl class="figures">
      {items.map(({ label, value, tone, href }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd class={tone && `toned tone-${tone}`}>{href ? <a href={href}>{value}</a> : value}</dd>
        </div>
      ))}
    </dl>
  );
}

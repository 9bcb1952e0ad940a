//! Turns template text into a tree whose functions, variables and encrypted values are resolved.
//! Decryption comes after parsing, so a plaintext can never be code.

use std::collections::HashMap;

use gotmpl::parse::{self, Expr, Number, Parser};

use super::{
    Options, blocks,
    error::{Cause, Fault},
    functions::{Function, Library},
    keys,
};

pub struct Program {
    pub main: Body,
    pub defined: HashMap<String, Body>,
    pub plaintexts: Vec<Vec<u8>>,
    pub uses_object: bool,
}

pub struct Body {
    pub nodes: Vec<Node>,
    /// How many variables it has. The first is `$`.
    pub slots: usize,
}

pub struct Node {
    pub line: usize,
    pub step: Step,
}

pub enum Step {
    Text(Vec<u8>),
    Action(Pipeline),
    If(Branch),
    With(Branch),
    Range(Branch),
    Template(String, Option<Pipeline>),
    Break,
    Continue,
}

pub struct Branch {
    pub pipeline: Pipeline,
    pub then: Vec<Node>,
    pub otherwise: Vec<Node>,
}

pub struct Pipeline {
    /// The slots that receive its value.
    pub targets: Vec<usize>,
    /// Each is an operand and its arguments.
    pub commands: Vec<Vec<Operand>>,
}

pub struct Operand {
    pub term: Term,
    pub fields: Vec<String>,
}

pub enum Term {
    Dot,
    Variable(usize),
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Vec<u8>),
    Pipeline(Pipeline),
    Function(String, &'static Function),
    /// `and` stops at the first false argument, `or` at the first true one.
    FirstThatIs(bool),
    Denied(String),
}

impl Program {
    pub fn new(source: &str, library: Library, options: &Options) -> Result<Self, Cause> {
        let source = blocks::check(source)?;
        let (main, definitions) = Parser::new(&source, "{{", "}}").and_then(Parser::parse).map_err(syntax)?;
        let mut resolver = Resolver {
            library,
            options,
            scopes: Vec::new(),
            slots: 0,
            loops: 0,
            is_dot_rebound: false,
            plaintexts: Vec::new(),
            uses_object: false,
        };
        let main = resolver.body(&main)?;
        let mut defined = HashMap::new();
        for definition in definitions {
            let is_new = !defined.contains_key(definition.name.as_str());
            if is_new || !definition.body.is_empty_tree() {
                defined.insert(definition.name.to_string(), resolver.body(&definition.body)?);
            }
        }
        Ok(Self { main, defined, plaintexts: resolver.plaintexts, uses_object: resolver.uses_object })
    }
}

fn syntax(error: gotmpl::TemplateError) -> Cause {
    use gotmpl::TemplateError::{Lex, Parse};
    match error {
        Lex { line, message, .. } | Parse { line, message, .. } => Fault::Syntax(message).at(line.max(1)),
        other => Fault::Syntax(other.to_string()).at(1),
    }
}

struct Resolver<'a> {
    library: Library,
    options: &'a Options<'a>,
    scopes: Vec<HashMap<String, usize>>,
    slots: usize,
    loops: usize,
    is_dot_rebound: bool,
    plaintexts: Vec<Vec<u8>>,
    uses_object: bool,
}

impl Resolver<'_> {
    fn body(&mut self, list: &parse::ListNode) -> Result<Body, Cause> {
        self.scopes = vec![HashMap::from([("$".to_owned(), 0)])];
        self.slots = 1;
        Ok(Body { nodes: self.list(list)?, slots: self.slots })
    }

    fn list(&mut self, list: &parse::ListNode) -> Result<Vec<Node>, Cause> {
        self.scopes.push(HashMap::new());
        let mut nodes = Vec::new();
        for node in &list.nodes {
            nodes.push(self.node(node)?);
        }
        self.scopes.pop();
        Ok(nodes)
    }

    fn node(&mut self, node: &parse::Node) -> Result<Node, Cause> {
        use parse::Node as Parsed;
        let (position, step) = match node {
            Parsed::Text(text) => (text.pos, self.decrypt(&text.text, keys::on_one_line).map(Step::Text)),
            Parsed::Action(action) => (action.pos, self.pipeline(&action.pipe).map(Step::Action)),
            Parsed::If(branch) => (branch.pos, Ok(Step::If(self.branch(branch, node)?))),
            Parsed::With(branch) => (branch.pos, Ok(Step::With(self.branch(branch, node)?))),
            Parsed::Range(branch) => (branch.pos, Ok(Step::Range(self.branch(branch, node)?))),
            Parsed::Template(call) => {
                let pipeline = call.pipe.as_ref().map(|pipe| self.pipeline(pipe)).transpose();
                (call.pos, pipeline.map(|pipeline| Step::Template(call.name.to_string(), pipeline)))
            }
            Parsed::Break(position) if self.loops > 0 => (*position, Ok(Step::Break)),
            Parsed::Continue(position) if self.loops > 0 => (*position, Ok(Step::Continue)),
            Parsed::Break(position) | Parsed::Continue(position) => {
                (*position, Err(Fault::Invalid("{{break}} or {{continue}} outside {{range}}")))
            }
            Parsed::List(parse::ListNode { pos, .. }) | Parsed::Define(parse::DefineNode { pos, .. }) => {
                (*pos, Err(Fault::Invalid("unexpected block")))
            }
        };
        Ok(Node { line: position.line, step: step.map_err(|fault| fault.at(position.line))? })
    }

    fn branch(&mut self, branch: &parse::BranchNode, node: &parse::Node) -> Result<Branch, Cause> {
        self.scopes.push(HashMap::new());
        let pipeline = self.pipeline(&branch.pipe).map_err(|fault| fault.at(branch.pos.line))?;
        let outside = (self.loops, self.is_dot_rebound);
        self.loops += usize::from(matches!(node, parse::Node::Range(_)));
        self.is_dot_rebound |= !matches!(node, parse::Node::If(_));
        let then = self.list(&branch.body)?;
        (self.loops, self.is_dot_rebound) = outside;
        let otherwise = match &branch.else_body {
            Some(list) => self.list(list)?,
            None => Vec::new(),
        };
        self.scopes.pop();
        Ok(Branch { pipeline, then, otherwise })
    }

    fn pipeline(&mut self, pipe: &parse::PipeNode) -> Result<Pipeline, Fault> {
        let mut commands = Vec::new();
        for command in &pipe.commands {
            let mut operands = Vec::new();
            for expression in &command.args {
                operands.push(self.operand(expression)?);
            }
            commands.push(operands);
        }
        let target =
            |name: &parse::SmolStr| if pipe.is_assign { self.slot(name) } else { Ok(self.declare(name)) };
        Ok(Pipeline { targets: pipe.decl.iter().map(target).collect::<Result<_, _>>()?, commands })
    }

    fn operand(&mut self, expression: &Expr) -> Result<Operand, Fault> {
        let fields: Vec<String> = match expression {
            Expr::Field(_, fields) | Expr::Variable(_, _, fields) | Expr::Chain(_, _, fields) => {
                fields.iter().map(ToString::to_string).collect()
            }
            _ => Vec::new(),
        };
        let term = match expression {
            Expr::Dot(_) | Expr::Field(..) => Term::Dot,
            Expr::Variable(_, name, _) => Term::Variable(self.slot(name)?),
            Expr::Chain(_, inner, _) => self.operand(inner)?.term,
            Expr::Pipe(_, pipe) => Term::Pipeline(self.pipeline(pipe)?),
            Expr::Identifier(_, name) => self.function(name)?,
            Expr::String(_, text) => Term::Text(self.literal(text)?),
            Expr::Number(_, Number::Int(value)) => Term::Int(*value),
            Expr::Number(_, Number::Float(value)) => Term::Float(*value),
            Expr::Number(_, Number::Uint(_)) => return Err(Fault::Invalid("a number overflows int")),
            Expr::Bool(_, value) => Term::Bool(*value),
            Expr::Nil(_) => Term::Nil,
        };
        // Once the whole context is passed on, there is no telling what reads it.
        let is_context =
            matches!(term, Term::Variable(0)) || matches!(term, Term::Dot) && !self.is_dot_rebound;
        self.uses_object |= is_context && fields.first().is_none_or(|field| field == "Object");
        Ok(Operand { term, fields })
    }

    fn function(&self, name: &str) -> Result<Term, Fault> {
        if self.options.denied.iter().any(|denied| denied == name) {
            return Ok(Term::Denied(name.to_owned()));
        }
        match (name, self.library.find(name)) {
            ("and" | "or", _) => Ok(Term::FirstThatIs(name == "or")),
            (_, Some(function)) => Ok(Term::Function(name.to_owned(), function)),
            (_, None) => Err(Fault::UnknownFunction(name.to_owned())),
        }
    }

    fn slot(&self, name: &str) -> Result<usize, Fault> {
        let slot = self.scopes.iter().rev().find_map(|scope| scope.get(name));
        slot.copied().ok_or_else(|| Fault::UnknownVariable(name.to_owned()))
    }

    fn declare(&mut self, name: &str) -> usize {
        let slot = self.slots;
        self.slots += 1;
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(name.to_owned(), slot);
        }
        slot
    }

    /// A string with a plaintext in it is secret as a whole, so that what is made of it is too.
    fn literal(&mut self, text: &str) -> Result<Vec<u8>, Fault> {
        let known = self.plaintexts.len();
        let literal = self.decrypt(text, <[u8]>::to_vec)?;
        if self.plaintexts.len() > known {
            self.plaintexts.push(literal.clone());
        }
        Ok(literal)
    }

    fn decrypt(&mut self, text: &str, form: fn(&[u8]) -> Vec<u8>) -> Result<Vec<u8>, Fault> {
        let Some(keys) = self.options.keys else { return Ok(text.into()) };
        keys.decrypt_all(text, |plaintext| {
            let placed = form(&plaintext);
            self.plaintexts.push(plaintext);
            placed
        })
    }
}
